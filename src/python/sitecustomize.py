"""Python imports this at its start, because `warpgrind run` puts this folder on the PYTHONPATH."""

import importlib.machinery
import importlib.util
import os
import sys

import warpgrind_hooks


def run_shadowed_namesake() -> None:
    here = os.path.dirname(__file__)
    spec = importlib.machinery.PathFinder.find_spec(__name__, [folder for folder in sys.path if folder != here])
    if spec is not None and spec.loader is not None:
        sys.modules[__name__] = module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)


warpgrind_hooks.install()
run_shadowed_namesake()
