"""From the IR to pictures: focus -> diagram -> Graphviz geometry -> scene -> SVG and other formats."""
