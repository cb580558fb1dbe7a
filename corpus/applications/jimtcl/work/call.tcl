# Loads a file of procedures, and prints what each further argument gives.
source [lindex $argv 0]
foreach call [lrange $argv 1 end] {
    puts "$call: [eval $call]"
}
