# Holds the input, from tally list --cpu --json, against $intel, a file of Intel's. Prints a line for
# each event: its name, and "same", "unknown" or Intel's other encoding.
def number:
    split(",")[0] | ascii_downcase
    | if startswith("0x") then .[2:] | explode | reduce .[] as $digit (0; 16 * . + $digit - (if $digit > 96 then 87 else 48 end))
      else tonumber end;

def field(name): .[name] // "0" | number;

def encoding:
    field("EventCode") + field("UMask") * pow(2; 8) + field("EdgeDetect") * pow(2; 18)
    + field("AnyThread") * pow(2; 21) + field("Invert") * pow(2; 23)
    + field("CounterMask") * pow(2; 24) + field("UMaskExt") * pow(2; 40);

($intel[0].Events | map({key: .EventName, value: encoding}) | from_entries) as $encodings

# EVENT.MASK.MASK.c=1.i=1: the masks are disjoint, so their sum is their union.
| def look_up:
    split(".") as [$event] | split(".")[1:] as $rest
    | [$rest[] | select(contains("=") | not) | $encodings["\($event).\(.)"]] as $masks
    | select($masks | length > 0 and all)
    | ($masks | add) - ($masks | length - 1) * ($masks[0] % 256)
      + ([$rest[] | select(startswith("c=")) | .[2:] | tonumber * pow(2; 24)] | add // 0)
      + (if $rest | index("i=1") then pow(2; 23) else 0 end);

.events[] | select(.config)
| [(.name | ., sub("ARITH_INST"; "ARITH_OPS")), (.also_called | split(" ")[]) | look_up][0] as $theirs
| "\(.name) \(if $theirs == null then "unknown" elif $theirs == (.config | number) then "same" else $theirs end)"
