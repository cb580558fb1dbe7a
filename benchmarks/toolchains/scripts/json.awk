BEGIN { FS = "," }
{ printf "{\"id\": %s, \"name\": \"%s\", \"tag\": \"%s\", \"values\": [%s, %s, %s, %s]}\n", $1, $2, $3, $4, $5, $6, $7 }
