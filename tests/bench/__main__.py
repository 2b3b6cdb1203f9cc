"""Runs every benchmark in this folder, or those named. Each is a module with `async def measure()`."""

import asyncio
import importlib
import json
import pkgutil
import sys

import tests.bench

for name in sys.argv[1:] or [module.name for module in pkgutil.iter_modules(tests.bench.__path__)]:
    if not name.startswith("_"):
        figures = asyncio.run(importlib.import_module(f"tests.bench.{name}").measure())
        print(name, json.dumps(figures, indent=2), flush=True)
