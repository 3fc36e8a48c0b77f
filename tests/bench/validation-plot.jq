# The comparison of validation.sh as SVG: a row for each program, and a mark at its error on each link.
(map(.name) | unique) as $names
| (map(.error | fabs) | max * 4 | floor * 5 + 5) as $step
| (5 * $step) as $reach
| (20 + 50 * ($names | length)) as $bottom
| {"100mbit": "#0072b2", "400mbit": "#d55e00", "1gbit": "#009e73"} as $colours
| def x: 390 + 300 * . / $reach | round;
  def y: . as $name | 45 + 50 * ($names | index($name));
  def mark($link; $x; $y):
      ($link | split("-")) as [$kind, $rate] | ($colours[$rate] // "black") as $colour
      | "<circle cx='\($x)' cy='\($y)' r='4' stroke='\($colour)' stroke-width='2' "
        + "fill='\(if $kind == "shared" then $colour else "white" end)'/>";
  (map(.link) | unique) as $links
| "<svg xmlns='http://www.w3.org/2000/svg' width='720' height='\($bottom + 80)' font-family='sans-serif' font-size='12'>",
  "<rect width='100%' height='100%' fill='white'/>",
  (range(-$reach; $reach + 1; $step)
      | "<path d='M\(x) 20V\($bottom)' stroke='\(if . == 0 then "#444" else "#ddd" end)'/>",
        "<text x='\(x)' y='\($bottom + 16)' text-anchor='middle'>\(.)%</text>"),
  "<text x='390' y='\($bottom + 36)' text-anchor='middle'>predicted time over real time, less 1</text>",
  ($names[] | "<text x='10' y='\(y + 4)'>\(@html)</text>"),
  (.[] | .link as $link | mark($link; .error * 100 | x; (.name | y) - 15 + 6 * ($links | index($link)))),
  ($links | to_entries[]
      | mark(.value; 20 + 116 * .key; $bottom + 60),
        "<text x='\(30 + 116 * .key)' y='\($bottom + 64)'>\(.value | @html)</text>"),
  "</svg>"
