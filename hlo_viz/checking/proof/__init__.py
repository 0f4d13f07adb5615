"""Proofs with z3, which is optional, and is imported only when a step might be proved."""

from .prover import NO_SOLVER, Prover, has_solver, may_have_a_formula

__all__ = ["NO_SOLVER", "Prover", "has_solver", "may_have_a_formula"]
