"""berth's hook for OpenPBS's server and moms. `berth setup` wrote it.

It only carries values between OpenPBS and `berth hook openpbs`. Whatever becomes of berth, the job goes on.
OpenPBS may embed a Python as old as 3.6.
"""
import json
import os
import pwd
import subprocess
import time
import traceback
from typing import Any, Dict, List, Optional

import pbs

BERTH = "@BERTH@"
LOG = "@LOG@"
# This is well below the hook's alarm, after which OpenPBS would reject the job.
TIME_LIMIT = 20
SHARING_VARIABLES = ("PSM_SHAREDCONTEXTS", "PSM2_SHAREDCONTEXTS")

Values = Dict[str, Any]


def log(subject: str, text: str) -> None:
    """pbs.logmsg is no alternative: in OpenPBS 23.06 on Python 3.10 or later, it always raises an exception."""
    try:
        os.makedirs(os.path.dirname(LOG), exist_ok=True)
        with open(LOG, "a", errors="replace") as file:
            file.write("{} {}: {}\n".format(time.strftime("%F %T"), subject, text))
    except OSError:
        pass  # A full disk must not stop jobs.


def ask_berth(event: str, subject: str, values: Values, user: Optional[str] = None, fallback: str = "") -> Values:
    """Returns berth's answer, which is empty after a fault."""
    account = pwd.getpwnam(user) if user else None

    def become_user() -> None:
        if account:
            os.initgroups(account.pw_name, account.pw_gid)
            os.setgid(account.pw_gid)
            os.setuid(account.pw_uid)

    try:
        result = subprocess.run([BERTH, "hook", "openpbs", event], input=json.dumps(values).encode(), cwd="/",
                                stdout=subprocess.PIPE, stderr=subprocess.PIPE, timeout=TIME_LIMIT,
                                env={"LC_ALL": "C"}, preexec_fn=become_user if account else None)
        said = result.stderr.decode(errors="replace")
        if result.returncode == 0:
            if said:
                log(subject, said.strip())
            return dict(json.loads(result.stdout.decode()))
        said += "berth ended with status {}.".format(result.returncode)
    except (OSError, ValueError, subprocess.TimeoutExpired) as fault:
        said = "berth gave no answer: {}.".format(fault)
    log(subject, said + fallback)
    return {}


def text_of(value: Any) -> str:
    return "" if value is None else str(value)


def sharing_variables(job: Any) -> Dict[str, str]:
    variables = job.Variable_List or {}
    return {name: str(variables[name]) for name in SHARING_VARIABLES if name in variables}


def list_vnodes() -> List[Values]:
    names = ("host", "ncpus", "contexts", "ranks_per_context")
    return [{"name": vnode.name,
             "attributes": {"resources_available." + name: text_of(vnode.resources_available[name]) for name in names}}
            for vnode in pbs.server().vnodes()]


def damage_to_variables(job: Any) -> Optional[str]:
    """OpenPBS passes a job's variables through Python for any hook. This says what it would lose, if anything."""
    # qsub always sends Checkpoint and some variables. Other clients may send neither.
    if job.Variable_List is None and job.Checkpoint is not None:
        return ("one of this job's variables is not UTF-8, so OpenPBS would drop all of them. "
                "Convert it, or leave it out of -v and -V. The current directory and PATH count too.")
    for name, value in (job.Variable_List or {}).items():
        # The hook sees each backslash and each comma with a backslash before it.
        if "\\\\\\," in str(value):
            return ("the variable {} has a backslash before a comma or at its end, where OpenPBS would cut it. "
                    "Set it in the script instead.").format(name)
    return None


def submit(job: Any) -> None:
    asked = job.Resource_List
    resources = {name: text_of(asked[name]) for name in ("nodes", "select", "place", "mem", "ncpus")}
    select = resources["select"]
    # OpenPBS refuses nodes= beside these, and gives the better message.
    if resources["nodes"] and (select or resources["place"] or resources["ncpus"]):
        return
    # To list the vnodes takes time, and a job of one chunk needs no contexts.
    if not resources["nodes"] and "+" not in select and (not select[:1].isdigit() or select.startswith("1:")):
        return
    values = {"resources": resources, "variables": sharing_variables(job), "vnodes": list_vnodes()}
    answer = ask_berth("submit", "a new job", values, fallback=" The request stays as it is.")
    if not answer:
        return
    asked["select"] = pbs.select(answer["select"])
    if resources["nodes"]:
        asked["place"] = pbs.place(answer["place"])
        asked["nodes"] = None
        asked["mem"] = None
        # OpenPBS sets OMP_NUM_THREADS to the first chunk's cores. This lets mpirun divide those among the ranks.
        job.Variable_List["BERTH_CHOSEN_THREADS"] = answer["select"].split("ncpus=")[1].split(":")[0]


def begin(event: Any) -> Optional[str]:
    """Returns the reason if the job must be requeued."""
    job = event.job
    values = {"job": job.id, "user": job.euser, "node": pbs.get_local_nodename(), "exec_host": text_of(job.exec_host2),
              "place": text_of(job.Resource_List["place"]), "variables": sharing_variables(job)}
    answer = ask_berth("begin", "prologue of job " + job.id, values, fallback=" The job runs without a grant.")
    return answer.get("shortage")


def launch(event: Any) -> None:
    # A variable that is not UTF-8 is none that berth looks at.
    variables = {name: str(value).encode(errors="replace").decode() for name, value in event.env.items()}
    answer = ask_berth("launch", "task of job " + event.job.id, {"job": event.job.id, "variables": variables},
                       user=event.job.euser)
    for name, value in answer.get("set", {}).items():
        event.env[name] = value.replace(",", "\\,")
    for name in answer.get("unset", []):
        if name in event.env:
            event.env[name] = None


def report(event: Any) -> None:
    resources = event.vnode_list[pbs.get_local_nodename()].resources_available
    for name, value in ask_berth("report", "report", {}).items():
        resources[name] = value


def handle(event: Any) -> Optional[str]:
    """Returns the reason if the event must be rejected."""
    if event.type == pbs.QUEUEJOB:
        damage = damage_to_variables(event.job)
        if damage:
            return damage
        submit(event.job)
    elif event.type == pbs.EXECJOB_BEGIN:
        return begin(event)
    elif event.type == pbs.EXECJOB_LAUNCH:
        launch(event)
    elif event.type in (pbs.EXECJOB_END, pbs.EXECJOB_ABORT):
        ask_berth("end", "epilogue of job " + event.job.id, {"job": event.job.id})
    else:
        report(event)
    return None


refusal = None
try:
    refusal = handle(pbs.event())
except Exception:  # OpenPBS would reject the job for any exception.
    log("the hook has failed", traceback.format_exc().strip())
if refusal:
    pbs.event().reject("berth: " + refusal)
