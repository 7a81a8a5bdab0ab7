#!/usr/bin/python3 -IS
"""Stands in for as much of Torque's commands as the tests use. It goes by the name that it is called by."""
import getopt
import os
import pwd
import socket
import sys
from pathlib import Path
from typing import Callable

QSUB_ATTRIBUTES = {'-A': 'Account_Name', '-j': 'Join_Path', '-N': 'Job_Name', '-q': 'queue', '-t': 'job_array_request'}


def call(*fields: str) -> list[str]:
    with socket.socket(socket.AF_UNIX) as line:
        line.connect(str(Path(sys.argv[0]).parent.parent / 'socket'))
        line.sendall(''.join(text + '\0' for text in fields).encode())
        line.shutdown(socket.SHUT_WR)
        reply = line.makefile('rb').read().decode().split('\0')[:-1]
    if not reply or reply[0] != '0':
        sys.exit(f'{fields[0]}: {reply}')
    return reply[2:]


def show(fields: list[str]) -> None:
    for name, value in zip(fields[::2], fields[1::2]):
        print(f'    {name} = {value}' if name else value)


def qsub(arguments: list[str]) -> None:
    user = pwd.getpwuid(os.getuid()).pw_name
    job = {'Job_Name': 'STDIN', 'euser': user, 'egroup': user, 'job_state': 'Q', 'Hold_Types': 'n',
           'Variable_List': f'PBS_O_WORKDIR={os.getcwd()}'}
    options, script = getopt.getopt(arguments, 'A:d:e:j:l:hnN:o:q:t:v:W:')
    for option, value in options:
        if option == '-l':
            job.update(('Resource_List.' + item).partition('=')[::2] for item in value.split(','))
        elif option == '-h':
            job.update(job_state='H', Hold_Types='u')
        elif option == '-n':
            job['node_exclusive'] = 'True'
        elif option in QSUB_ATTRIBUTES:
            job[QSUB_ATTRIBUTES[option]] = value
        elif option == '-v':
            job['Variable_List'] += ',' + value
        elif option == '-W':
            job.update([value.partition('=')[::2]])
    job['Output_Path'] = 'n1:' + dict(options).get('-o', os.getcwd() + '/')
    text = Path(script[0]).read_text() if script else sys.stdin.read()
    print(*call('submit', text, *(text for pair in job.items() for text in pair)))


def pbsdsh(arguments: list[str]) -> None:
    options, command = getopt.getopt(arguments, 'oEu')
    job = os.environ['PBS_JOBID']
    hosts = Path(os.environ['PBS_NODEFILE']).read_text().split()
    output = f'/proc/{os.getpid()}/fd/1' if ('-o', '') in options else ''
    variables = [f'{name}={value}' for name, value in os.environ.items()
                 if ('-E', '') in options and name not in ('PBS_TASKNUM', 'PBS_NODENUM')]
    slots = {hosts.index(host) for host in hosts} if ('-u', '') in options else range(len(hosts))
    for task in [call('tm_spawn', job, str(slot), output, str(len(command)), *command, *variables) for slot in slots]:
        call('tm_obit', job, *task)


def pbsnodes(arguments: list[str]) -> None:
    if arguments == ['-l']:
        print(*(state for state in call('statnode', '') if state == 'down'), end='')
    else:
        show([text for node in arguments for text in call('statnode', node)])


COMMANDS: dict[str, Callable[[list[str]], object]] = {
    'qsub': qsub,
    'pbsdsh': pbsdsh,
    'pbsnodes': pbsnodes,
    'qstat': lambda arguments: show(call('statjob', arguments[-1])),
    'qdel': lambda arguments: [call('delete', job) for job in arguments],
    'qrls': lambda arguments: call('release', *arguments),
    'qrun': lambda arguments: call('runjob', arguments[2], arguments[1]),
    'qsig': lambda arguments: call('signal', arguments[2], arguments[1]),
    'qmgr': lambda arguments: call('control', arguments[1]),
    'momctl': lambda arguments: call(arguments[1], socket.gethostname()),
}

if __name__ == '__main__':
    COMMANDS[Path(sys.argv[0]).name](sys.argv[1:])
