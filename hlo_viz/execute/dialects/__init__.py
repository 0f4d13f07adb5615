"""What each op means, a file per dialect. Importing this package registers every file's ops."""

from importlib import import_module
from pkgutil import iter_modules

for _module in iter_modules(__path__):
    import_module(f".{_module.name}", __name__)
