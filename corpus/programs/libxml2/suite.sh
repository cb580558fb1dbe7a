set -e
export LC_ALL=C
exe=$PWD/$1
lint() { "$exe" xmllint "$@" >out 2>log; cksum out; }
doc=upstream/doc
if [ "$2" = first ]; then
  for options in "" --format --push --sax "--stream --debug" --c14n --copy \
    "--encode UTF-16" "--encode ISO-8859-2 --noblanks" "--noent --nsclean --xinclude" "--pretty 2"; do
    lint $options shop.xml $doc/*.xsl $doc/examples/[ew]*.xml upstream/example/gjobs.xml
  done
  for options in "" --push --xmlout --sax; do lint --html $options $doc/[b-m]*.html $doc/FAQ.html $doc/tutorial/*.html; done
  lint --recover $doc/examples/t*.xml $doc/tutorial/*.html || :
else
  for options in --valid --postvalid "--valid --stream" "--schema shop.xsd" "--relaxng shop.rng"; do
    lint --noent $options shop.xml
  done
  lint --stream --pattern '//example/uses/*' $doc/examples/examples.xml
  for query in '//example[count(uses/*) > 9 and not(@x)]/@filename' 'sum(//@line) div 7 mod 5 - -1.5e1' \
    '(//function | //type)[last()]/ancestor-or-self::*[1]/preceding-sibling::*[position() < 4]' \
    '//*[starts-with(@name, "xmlX") or contains(., "tree")][2]/following::*[1]/@*' \
    'concat(translate(normalize-space(//purpose), "abc", "AB"), substring(//author, 2, 5), round(2.5), name(/*))' \
    '//uses/*[@line >= ../*[3]/@line][@file != "tree"][string-length(@name) = floor(12.2)]' \
    '//section[@name = //example/section]/preceding::symbol[1]/descendant::node()' \
    'boolean(//usage[substring-before(., " ") = substring-after(../test, "./")]) = (local-name(..) = string(1 div 3))'; do
    lint --xpath "$query" $doc/examples/examples.xml
  done
fi
