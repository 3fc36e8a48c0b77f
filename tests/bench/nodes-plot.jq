# Predicted against measured time on logarithmic axes, from the rows.tsv of nodes.sh.
def along: (log10 + 4) / 9 * 480 | . * 10 | round / 10;
def x: 70 + along;
def y: 500 - along;
def family: ascii_downcase | (capture("(?<name>lulesh|cloverleaf|tealeaf|minibude|neutral|stencil|npb)").name // .);
def colours: ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"];
def diagonal($factor; $style):
    "<line x1='\(2e-4 | x)' y1='\(2e-4 * $factor | y)' x2='\(5e4 | x)' y2='\(5e4 * $factor | y)' stroke='#777' \($style)/>";

[split("\n")[] | select(. != "") | split("\t") | {family: (.[0] | family), measured: (.[7] | tonumber), predicted: (.[8] | tonumber)}]
| "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 570 550' font-family='sans-serif' font-size='13'>",
  "<title>Predicted against measured time of published runs</title><rect width='570' height='550' fill='white'/>",
  (range(-4; 6) as $power | pow(10; $power) as $time
   | "<path d='M\($time | x) 20V500M70 \($time | y)H550' stroke='#e4e4e4'/>"
     + "<text x='\($time | x)' y='518' text-anchor='middle'>\($time)</text><text x='64' y='\(($time | y) + 4)' text-anchor='end'>\($time)</text>"),
  diagonal(1; ""), diagonal(1.35; "stroke-dasharray='3'"), diagonal(0.65; "stroke-dasharray='3'"),
  "<text x='310' y='540' text-anchor='middle'>Measured, in seconds; the dashed lines are 35% off</text>",
  "<text transform='translate(13 260) rotate(-90)' text-anchor='middle'>Predicted, in seconds</text>",
  (group_by(.family) | to_entries[] | colours[.key % 7] as $colour
   | "<g fill='\($colour)'><circle cx='90' cy='\(40 + 18 * .key)' r='4'/><text x='100' y='\(44 + 18 * .key)'>\(.value[0].family)</text>",
     (.value[] | "<circle cx='\(.measured | x)' cy='\(.predicted | y)' r='3' opacity='0.7'/>"), "</g>"),
  "</svg>"
