"""Answers each line of stdin, a method's name and its arguments in JSON, with a line of stdout."""

import json
import sys
from importlib import import_module

if __name__ == "__main__":
    answers, sys.stdout = sys.stdout, sys.stderr
    peer = import_module(sys.argv[1]).Peer()
    for line in sys.stdin:
        method, *arguments = json.loads(line)
        print(json.dumps(getattr(peer, method)(*arguments)), file=answers, flush=True)
