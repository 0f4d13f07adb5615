"""The two programs under test, and the smaller forms in which parts of them are tried."""
