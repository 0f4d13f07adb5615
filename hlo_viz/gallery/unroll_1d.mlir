// Eight additions, for unroll_vectors(tile=(4,)): there the tile's size, 4, is not the factor, 2.
func.func @main(%a: vector<8xf32>, %b: vector<8xf32>) -> vector<8xf32> {
  %sum = arith.addf %a, %b : vector<8xf32>
  return %sum : vector<8xf32>
}
