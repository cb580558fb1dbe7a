<?xml version="1.0" encoding="ISO-8859-1"?>
<!DOCTYPE shop [
  <!ENTITY % prose "(#PCDATA | em)*">
  <!ENTITY maker "Smith &amp; <em>Sons</em>">
  <!NOTATION png SYSTEM "png">
  <!ENTITY logo SYSTEM "logo.png" NDATA png>
  <!ELEMENT shop (item+, (order | note)*)>
  <!ELEMENT item (price, note?)>
  <!ATTLIST item id ID #REQUIRED kind (tool | food) "tool" tags NMTOKENS #IMPLIED>
  <!ELEMENT price (#PCDATA)>
  <!ELEMENT note (#PCDATA | em)*>
  <!ELEMENT em (#PCDATA)>
  <!ELEMENT order EMPTY>
  <!ATTLIST order item IDREF #REQUIRED when CDATA #REQUIRED wait CDATA "P1DT2H" count CDATA "1">
]>
<shop>
  <item id="a1" tags=" steel  small "><price>12.50</price><note>By &maker; &#233;<![CDATA[<new>]]></note></item>
  <!-- seasonal -->
  <item id="b22" kind="food"><price>0.99</price></item>
  <?audit later?>
  <order item="a1" when="2020-02-29T10:00:00Z" count="3"/>
  <order item="b22" when="2021-12-01T23:59:59.5+01:00" wait="P2M"/>
</shop>
