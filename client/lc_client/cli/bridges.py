"""`lc rpc` and `lc acp`, for editors."""

import asyncio
from argparse import ArgumentParser, Namespace

from lc_client.cli.run_options import add_model_options, model_params
from lc_client.client import Client


def add_rpc(parser: ArgumentParser) -> None:
    parser.set_defaults(run=rpc)
    parser.epilog = """examples:\n  echo '{"jsonrpc": "2.0", "id": 1, "method": "session.list"}' | lc rpc"""


def rpc(args: Namespace) -> int:
    from lc_client.bridges.rpc import Bridge

    asyncio.run(Bridge(Client()).serve())
    return 0


def add_acp(parser: ArgumentParser) -> None:
    add_model_options(parser)
    parser.set_defaults(run=acp)
    parser.epilog = """An editor starts this command. The options apply to each session that it opens.

examples:
  lc acp
  lc acp -m work/big --permissions review"""


def acp(args: Namespace) -> int:
    from lc_client.bridges.acp.agent import serve

    asyncio.run(serve(model_params(args)))
    return 0
