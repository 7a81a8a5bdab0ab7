"""A stand-in for the module that OpenPBS gives a hook, with the behaviour that was seen in OpenPBS 23.06.

usage: pbs.py HOOK EVENT_AS_JSON
It runs the hook, and prints what that has made of the event. An exception in the hook is a failure.
"""
import json
import runpy
import sys
from types import SimpleNamespace
from typing import Any, NoReturn

QUEUEJOB, EXECJOB_BEGIN, EXECJOB_LAUNCH = "queuejob", "execjob_begin", "execjob_launch"
EXECJOB_END, EXECJOB_ABORT = "execjob_end", "execjob_abort"
select = place = str
given: dict[str, Any] = json.loads(sys.argv[2])


class Resources(dict[str, Any]):
    """A resource that is not set reads as None."""

    def __missing__(self, name: str) -> None:
        return None


def reject(message: str) -> NoReturn:
    print(json.dumps({"rejected": message}))
    sys.exit(0)


def get_local_nodename() -> str:
    return str(given["node"])


def vnodes() -> list[SimpleNamespace]:
    return [SimpleNamespace(name=name, resources_available=Resources(resources, host=name))
            for name, resources in given["vnodes"].items()]


def server() -> SimpleNamespace:
    return SimpleNamespace(vnodes=vnodes)


# A mom has no exec_host, but only exec_host2, in which each host has its port.
job = SimpleNamespace(id=given.get("job"), euser=given.get("user"), exec_host=None, exec_host2=given.get("exec_host2"),
                      Resource_List=Resources(given.get("resources", {})), Variable_List=given.get("variables", {}),
                      Checkpoint=given.get("checkpoint"))
own_vnode = SimpleNamespace(resources_available=Resources())
current = SimpleNamespace(type=given["type"], job=job, env=given.get("env", {}), reject=reject,
                          vnode_list={given.get("node"): own_vnode})


def event() -> SimpleNamespace:
    return current


sys.modules["pbs"] = sys.modules[__name__]
runpy.run_path(sys.argv[1])
print(json.dumps({"resources": job.Resource_List, "variables": job.Variable_List, "env": current.env,
                  "available": own_vnode.resources_available}))
