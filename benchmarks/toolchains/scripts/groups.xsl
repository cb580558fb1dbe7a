<xsl:stylesheet version="3.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">
  <xsl:template match="rows">
    <groups>
      <xsl:for-each-group select="row" group-by="@name">
        <xsl:sort select="current-grouping-key()"/>
        <group name="{upper-case(@name)}" mean="{format-number(avg(current-group()/v), '0.00')}">
          <xsl:value-of select="distinct-values(current-group()/tag)"/>
        </group>
      </xsl:for-each-group>
    </groups>
  </xsl:template>
</xsl:stylesheet>
