<xsl:stylesheet version="3.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">
  <xsl:template match="rows">
    <table><xsl:apply-templates select="row[v[1] > 30]"><xsl:sort select="tag"/></xsl:apply-templates></table>
  </xsl:template>
  <xsl:template match="row">
    <tr id="{@id}"><td><xsl:value-of select="replace(@name, 'on', 'ON')"/></td><xsl:apply-templates select="v"/></tr>
  </xsl:template>
  <xsl:template match="v"><td><xsl:value-of select="round(.)"/></td></xsl:template>
</xsl:stylesheet>
