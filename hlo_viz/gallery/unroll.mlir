// |a + b| on 4x4 vectors: a chain of two ops, between which a join meets a fork.
func.func @main(%a: vector<4x4xf32>, %b: vector<4x4xf32>) -> vector<4x4xf32> {
  %sum = arith.addf %a, %b : vector<4x4xf32>
  %size = math.absf %sum : vector<4x4xf32>
  return %size : vector<4x4xf32>
}
