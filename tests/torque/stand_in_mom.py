"""Stands in for pbs_mom: runs a node's hooks and a job's processes as Torque 6.1.3 does."""
import os
import pwd
import signal
import socket
import subprocess
import sys
import threading
import time
from dataclasses import dataclass, field
from pathlib import Path

PLAIN = {'PATH': '/usr/bin:/bin'}
# The part of a mom that a test can stop. It answers each connection, and closes it.
LISTENER = '''
import signal, socket
signal.signal(signal.SIGHUP, signal.SIG_IGN)
listener = socket.create_server(('', 15002), backlog=512)
print(flush=True)
while True:
    listener.accept()[0].close()
'''


@dataclass
class Job:
    name: str
    script: str
    attributes: dict[str, str]
    # A host for each slot.
    hosts: list[str] = field(default_factory=list)
    # The host and the number of each GPU.
    gpus: list[tuple[str, int]] = field(default_factory=list)
    tasks: list['subprocess.Popen[bytes]'] = field(default_factory=list)

    def variables(self) -> dict[str, str]:
        return dict(item.split('=', 1) for item in self.attributes['Variable_List'].split(','))

    def file_name(self) -> str:
        return self.name.replace('[', '-').replace(']', '')

    def resources(self) -> str:
        # The moms are not sent naccesspolicy and its like.
        return ','.join(f'{name}={self.attributes[key]}' for name in ('nodes', 'walltime')
                        if (key := 'Resource_List.' + name) in self.attributes)


@dataclass
class Mom:
    name: str
    slots: int
    # A process in the node's namespaces.
    process: str
    home: Path
    jobs: dict[int, str] = field(default_factory=dict)
    report: dict[str, str] = field(default_factory=dict)
    # It is single-threaded, so a request waits for a hook's end.
    busy: bool = False
    error: str = ''
    properties: str = ''
    gpus: int = 0
    gpu_jobs: dict[int, str] = field(default_factory=dict)
    is_old: bool = False

    def command(self, *words: str) -> list[str]:
        return ['nsenter', '--target', self.process, '--net', '--uts', '--mount', *words]

    def file(self, name: str) -> Path:
        return Path(f'/proc/{self.process}/root{self.home}') / name

    def listen(self) -> None:
        listener = subprocess.Popen(self.command(sys.executable, '-ISc', LISTENER), stdout=subprocess.PIPE)
        assert listener.stdout is not None
        listener.stdout.readline()
        self.file('mom_priv/mom.lock').write_text(f'{listener.pid}\n')

    def await_answer(self) -> None:
        with socket.create_connection((self.name, 15002)) as line:
            line.recv(1)

    def setting(self, name: str) -> str:
        lines = (line.split('#')[0].split(maxsplit=1) for line in self.file('mom_priv/config').read_text().splitlines())
        return next((words[1].strip() for words in lines if words and words[0] == name), '')

    def output_of(self, *words: str) -> str:
        return subprocess.run(self.command(*words), env=PLAIN, stdout=subprocess.PIPE, text=True).stdout

    def take_status(self, plugin_host: str) -> None:
        own = self.output_of('sh', '-c', self.setting('berth')[1:]).strip()
        status = f'opsys=linux,physmem=8000000kb,gres=berth:{own},rectime={time.time_ns()}'
        added = self.output_of(plugin_host).splitlines() if plugin_host else []
        self.report = {'status': status + (f',message={self.error}' if self.error else ''),
                       **dict(line.split('=', 1) for line in added)}

    def local_variables(self, job: Job) -> dict[str, str]:
        number = list(dict.fromkeys(job.hosts)).index(self.name)
        files = {'PBS_NODEFILE': f'{self.home}/aux//{job.name}', 'PBS_GPUFILE': f'{self.home}/aux//{job.name}gpu'}
        return {'PBS_NODENUM': str(number), 'PBS_NP': str(len(job.hosts)), **(files if number == 0 else {})}

    def gpu_variables(self, job: Job) -> dict[str, str]:
        """The list is empty if the job's GPUs are all on other hosts, and unset if it has none."""
        own = ','.join(str(gpu) for host, gpu in job.gpus if host == self.name)
        return {'CUDA_VISIBLE_DEVICES': own} if job.gpus else {}

    def run_hook(self, name: str, job: Job) -> int:
        if not self.file(f'mom_priv/{name}').exists():
            return 0
        hint = {key: value for key, value in job.variables().items() if key == 'PBS_SCHED_HINT'}
        user = job.attributes['euser']
        self.busy = True
        arguments = [job.name, user, user, job.attributes['Job_Name'], job.resources()]
        status = subprocess.run(
            self.command(f'{self.home}/mom_priv/{name}', *arguments),
            env={**PLAIN, **self.local_variables(job), **hint}, stdin=subprocess.DEVNULL).returncode
        # The first node's hooks run in a child, which keeps the error to itself.
        if status != 0 and name == 'prologue.parallel':
            self.error = f'ERROR: prolog/epilog failed, exit: {status}'
        self.busy = False
        return status

    def make_tmpdir(self, job: Job, user: pwd.struct_passwd) -> dict[str, str]:
        if not (root := self.setting('$tmpdir')):
            return {}
        self.output_of('install', '-d', '-m', '700', '-o', user.pw_name, f'{root}/{job.name}')
        return {'TMPDIR': f'{root}/{job.name}'}

    def start_task(self, job: Job, arguments: list[str], variables: dict[str, str], output: str = '',
                   input_text: str = '') -> int:
        user = pwd.getpwnam(job.attributes['euser'])
        # Torque 2.5 starts only the job's shell through the job starter.
        starter = [] if job.tasks and self.is_old else self.setting('$job_starter').split()
        environment = {**PLAIN, **job.variables(), **self.make_tmpdir(job, user), 'HOME': user.pw_dir,
                       'PBS_JOBID': job.name, 'PBS_JOBCOOKIE': 'cookie', 'PBS_ENVIRONMENT': 'PBS_BATCH',
                       'PBS_TASKNUM': str(len(job.tasks) + 1), **self.local_variables(job),
                       **self.gpu_variables(job), **variables}
        command = self.command('setpriv', '--reuid', user.pw_name, '--regid', str(user.pw_gid), '--init-groups',
                               'env', '-C', user.pw_dir, *starter, *arguments)
        job_output = job.attributes['Output_Path'].split(':')[1].replace('$PBS_JOBID', job.name)
        with open(output or job_output, 'a') as stream:
            if not output and stream.name != os.devnull:
                os.fchown(stream.fileno(), user.pw_uid, user.pw_gid)
            task = subprocess.Popen(command, env=environment, stdin=subprocess.PIPE, stdout=stream, stderr=stream,
                                    start_new_session=True)
        assert task.stdin is not None
        with task.stdin:
            task.stdin.write(input_text.encode())
        job.tasks.append(task)
        threading.Thread(target=end_task, args=(task,)).start()
        return len(job.tasks) - 1


def kill_task(task: 'subprocess.Popen[bytes]', number: int = signal.SIGKILL) -> None:
    try:
        os.killpg(task.pid, number)
    except ProcessLookupError:
        pass


def end_task(task: 'subprocess.Popen[bytes]') -> None:
    """When a task's first process ends, the mom kills those that have not left its session yet."""
    task.wait()
    kill_task(task)


def kill_tasks(job: Job, number: int = signal.SIGKILL) -> None:
    """The signal goes to each task's processes, and so to the job's login shell too."""
    for task in job.tasks:
        kill_task(task, number)


def exit_status(task: 'subprocess.Popen[bytes]') -> int:
    status = task.wait()
    return status if status >= 0 else 256 - status


def run_job(job: Job, moms: list[Mom]) -> int:
    """Gives its exit status: -3 to be requeued, or -2 if its prologue refused it."""
    first, others = moms[0], moms[1:]
    if any(mom.run_hook('prologue.parallel', job) != 0 for mom in others):
        first.run_hook('epilogue', job)
        return -3
    first.file(f'aux/{job.name}').write_text(''.join(host + '\n' for host in job.hosts))
    first.file(f'aux/{job.name}gpu').write_text(''.join(f'{host}-gpu{gpu}\n' for host, gpu in job.gpus))
    # The other nodes get no epilogue then.
    if (status := first.run_hook('prologue', job)) != 0:
        return -2 if status == 1 else -3
    script = f'spool/{job.file_name()}.SC'
    first.file(script).write_text(job.script)
    first.file(script).chmod(0o755)
    shell = first.start_task(job, ['/bin/bash'], {}, input_text=f'{first.home}/{script}\n')
    status = exit_status(job.tasks[shell])
    kill_tasks(job)
    for mom in others:
        mom.run_hook('epilogue.parallel', job)
    first.run_hook('epilogue', job)
    for mom in moms:
        if root := mom.setting('$tmpdir'):
            mom.output_of('rm', '-rf', f'{root}/{job.name}')
    return status
