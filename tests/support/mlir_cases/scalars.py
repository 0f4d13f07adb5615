"""Cases of arith, index and math."""

import numpy as np

from .case import shaped

LANES = 8
PREDICATES = ("eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge")
_ORDERS = ("eq", "gt", "ge", "lt", "le", "ne")
FLOAT_PREDICATES = ("ord", "uno", *(kind + order for kind in "ou" for order in _ORDERS))


def _integers(case, bits, count):
    """Small numbers, large ones, and the ends of the range."""
    half = 2 ** (bits - 1)
    spread = [case.number(-half, half - 1) >> case.number(0, bits - 1) for _ in range(count)]
    return np.array([case.pick(number, number, -half, half - 1, -1, 0) for number in spread])


def _divisors(case, bits, count):
    return np.array([3 if number in (0, -1) else number for number in _integers(case, bits, count)])


def integer_arithmetic(case):
    bits = case.pick(4, 8, 16, 24, 32, 33, 64)
    type, flags = shaped("vector", [LANES], f"i{bits}"), shaped("vector", [LANES], "i1")
    a, b = (case.input(type, _integers(case, bits, LANES)) for _ in "ab")
    divisor = case.input(type, _divisors(case, bits, LANES))
    amount = case.input(type, between=(0, bits - 1))
    for names, second in (
        ("addi subi muli andi ori xori maxsi maxui minsi minui", b),
        ("divsi divui remsi remui ceildivsi ceildivui floordivsi", divisor),
        ("shli shrsi shrui", amount),
    ):
        case.give(*(case.op(f"arith.{name} {a}, {second} : {type}", type) for name in names.split()))
    case.give(*(case.op(f"math.{name} {a} : {type}", type) for name in ("absi", "ctlz", "cttz", "ctpop")))
    case.give(case.op(f"arith.cmpi {case.pick(*PREDICATES)}, {a}, {b} : {type}", flags))
    low, high = case.fresh(type), case.fresh(type)
    case.add(f"{low}, {high} = arith.mul{case.pick('si', 'ui')}_extended {a}, {b} : {type}")
    case.give(low, high)
    for name, element in ("sitofp", "f32"), ("uitofp", "f64"), ("index_castui", "index"), ("trunci", "i1"):
        target = shaped("vector", [LANES], element)
        case.give(case.op(f"arith.{name} {a} : {type} to {target}", target))


def index_arithmetic(case):
    # MLIR's own lowering of ceildivs overflows at the least index.
    a, b = map(case.index, np.maximum(_integers(case, 64, 2), 1 - 2**63))
    for names, second in (
        ("add sub mul and or xor maxs maxu mins minu", b),
        ("divs divu rems remu ceildivs ceildivu floordivs", case.index(_divisors(case, 64, 1)[0])),
        ("shl shrs shru", case.index(case.number(0, 63))),
    ):
        case.give(*(case.op(f"index.{name} {a}, {second}", "index") for name in names.split()))
    case.give(*(case.op(f"index.cmp {name}({a}, {b})", "i1") for name in PREDICATES))
    narrow = case.pick("i8", "i24", "i32")
    for name in "casts", "castu":
        cut = case.op(f"index.{name} {a} : index to {narrow}", narrow)
        case.give(cut, case.op(f"index.{name} {cut} : {narrow} to index", "index"))
    case.give(case.op("index.sizeof", "index"), case.op(f"index.constant {case.number(-9, 9)}", "index"))
    case.give(case.op(f"index.bool.constant {case.pick('true', 'false')}", "i1"))


def float_arithmetic(case):
    type, flags = shaped("vector", [LANES], case.pick("f32", "f64")), shaped("vector", [LANES], "i1")
    special = np.nan, np.inf, -np.inf, 0.0, 0.5, -2.5, 1.0
    a, b = (
        case.input(type, [case.pick(case.rng.normal(0, 3), case.pick(*special)) for _ in range(LANES)])
        for _ in "ab"
    )
    binary = "addf subf mulf divf remf maximumf minimumf maxnumf minnumf"
    case.give(*(case.op(f"arith.{name} {a}, {b} : {type}", type) for name in binary.split()))
    unary = "absf ceil floor round roundeven trunc sqrt rsqrt exp exp2 log log2 log10 sin cos tanh"
    case.give(*(case.op(f"math.{name} {a} : {type}", type) for name in unary.split()))
    case.give(*(case.op(f"math.{name} {a}, {b} : {type}", type) for name in ("copysign", "powf")))
    case.give(*(case.op(f"math.{name} {a} : {type}", flags) for name in ("isnan", "isfinite")))
    case.give(*(case.op(f"arith.cmpf {name}, {a}, {b} : {type}", flags) for name in FLOAT_PREDICATES))
    whole = shaped("vector", [LANES], "i16")
    case.give(case.op(f"arith.fptosi {case.input(type)} : {type} to {whole}", whole))


WRITERS = [integer_arithmetic, index_arithmetic, float_arithmetic]
