"""usage: stand_in_server.py SOCKET HOME PLUGIN_HOST NODE:SLOTS:PROCESS...

Stands in for pbs_server, with the attributes and error numbers of Torque 6.1.3. Each request is a method of Server.
"""
import itertools
import os
import signal
import socket
import socketserver
import struct
import sys
import threading
import time
from pathlib import Path
from typing import NamedTuple

from stand_in_mom import Job, Mom, exit_status, kill_tasks, run_job

Fields = list[str]
COUNTED_STATES = [('Queued', 'Q'), ('Held', 'H'), ('Running', 'RS'), ('Complete', 'C')]
NO_ROOM = (15046, 'Resource temporarily unavailable MSG=job allocation request exceeds currently available nodes')


class Refusal(Exception):
    pass


class Share(NamedTuple):
    mom: Mom
    slots: int
    gpus: int

    def fits(self) -> bool:
        return len(self.mom.jobs) + self.slots <= self.mom.slots and len(self.mom.gpu_jobs) + self.gpus <= self.mom.gpus

    def give_to(self, job: Job) -> None:
        slots = [slot for slot in range(self.mom.slots) if slot not in self.mom.jobs][:self.slots]
        gpus = [gpu for gpu in range(self.mom.gpus) if gpu not in self.mom.gpu_jobs][:self.gpus]
        self.mom.jobs.update(dict.fromkeys(slots, job.name))
        self.mom.gpu_jobs.update(dict.fromkeys(gpus, job.name))
        job.hosts += [self.mom.name] * self.slots
        job.gpus += [(self.mom.name, gpu) for gpu in gpus]


def listing(objects: dict[str, dict[str, str]]) -> Fields:
    return [text for name, attributes in objects.items() for pair in [('', name), *attributes.items()] for text in pair]


def ranges(numbers: list[int]) -> str:
    runs = ([number for _, number in run] for _, run in itertools.groupby(enumerate(numbers), lambda at: at[1] - at[0]))
    return ','.join(str(run[0]) if len(run) == 1 else f'{run[0]}-{run[-1]}' for run in runs)


def slots_of(mom: Mom, job: str) -> str:
    return ranges(sorted(slot for slot, holder in mom.jobs.items() if holder == job))


def now() -> str:
    return str(int(time.time()))


def call_scheduler() -> None:
    try:
        with socket.create_connection(('n1', 15004)) as line:
            line.sendall(struct.pack('!I', 1))
    except OSError:
        pass


class Server:
    def __init__(self, moms: list[Mom]) -> None:
        self.moms = {mom.name: mom for mom in moms}
        self.jobs: dict[str, Job] = {}
        self.lock = threading.Lock()
        self.is_up = True
        self.next_run = ''
        self.rerunning: set[str] = set()
        self.attributes = {'scheduling': 'True', 'query_other_jobs': 'True', 'pbs_version': 'stand-in'}
        self.queues = {'batch': {'queue_type': 'Execution', 'started': 'True'}}

    def job(self, name: str) -> Job:
        if (job := self.jobs.get(name.split('.')[0] + '.n1')) is None:
            raise Refusal(15001, 'Unknown Job Id Error MSG=cannot locate job')
        return job

    def connect(self) -> Fields:
        return []

    def statserver(self) -> Fields:
        return listing({'n1': self.attributes})

    def statque(self) -> Fields:
        def state_count(queue: str) -> str:
            states = [job.attributes['job_state'] for job in self.jobs.values() if job.attributes['queue'] == queue]
            return ' '.join(f'{name}:{sum(state in letters for state in states)}' for name, letters in COUNTED_STATES)

        return listing({name: {**queue, 'state_count': state_count(name)} for name, queue in self.queues.items()})

    def statnode(self, name: str) -> Fields:
        if name and name not in self.moms:
            raise Refusal(15064, 'Unknown node  MSG=cannot locate specified node')
        return listing({mom.name: {
            'state': ('down' if 'ERROR' in mom.report['status'] else
                      'free' if len(mom.jobs) < mom.slots else 'job-exclusive'),
            'np': str(mom.slots),
            'properties': mom.properties,
            'gpus': str(mom.gpus),
            'jobs': ','.join(f'{slots_of(mom, job)}/{job}' for job in dict.fromkeys(mom.jobs.values())),
            **mom.report} for mom in self.moms.values() if name in ('', mom.name)})

    def statjob(self, name: str) -> Fields:
        return listing({job.name: job.attributes for job in ([self.job(name)] if name else self.jobs.values())})

    def selstat(self, earliest: str) -> Fields:
        """Here only a submission and a change of attributes renew mtime, which is less than Torque does."""
        return listing({job.name: job.attributes for job in self.jobs.values()
                        if int(job.attributes['mtime']) >= int(earliest)})

    def alterjob(self, name: str, *changes: str) -> Fields:
        attributes = self.job(name).attributes
        attributes['mtime'] = now()
        for key, operation, value in zip(changes[::3], changes[1::3], changes[2::3]):
            attributes[key] = f'{attributes[key]},{value}' if operation == '2' else value
        return []

    def submit(self, script: str, *pairs: str) -> Fields:
        number = len(self.jobs)
        given = dict(zip(pairs[::2], pairs[1::2]))
        if given['Output_Path'].endswith('/'):
            given['Output_Path'] += f'{given["Job_Name"]}.o{number}'
        queue = self.queues[given.setdefault('queue', 'batch')]
        for key, value in [*queue.items(), *self.attributes.items()]:
            if key.startswith('resources_default.'):
                given.setdefault(key.replace('resources_default', 'Resource_List'), value)
        if 'Resource_List.nodes' in given:
            given['Resource_List.neednodes'] = given['Resource_List.nodes']
        if 'features_required' in queue:
            features = [given.get('Resource_List.feature'), queue['features_required']]
            given['Resource_List.feature'] = ','.join(filter(None, features))
        # An array must be a list of indices, such as 2,4.
        indices = given.pop('job_array_request', '')
        for name in [f'{number}[{index}].n1' for index in indices.split(',')] if indices else [f'{number}.n1']:
            self.jobs[name] = Job(name, script, {'qtime': now(), 'mtime': now(), **given})
        call_scheduler()
        return [f'{number}[].n1' if indices else f'{number}.n1']

    def release(self, name: str) -> Fields:
        self.job(name).attributes.update(Hold_Types='n', job_state='Q', etime=now())
        call_scheduler()
        return []

    def delete(self, name: str) -> Fields:
        job = self.job(name)
        if job.attributes['job_state'] in 'RS':
            kill_tasks(job)
        else:
            job.attributes.update(job_state='C', comp_time=now())
        return []

    def rerun(self, name: str) -> Fields:
        self.rerunning.add(self.job(name).name)
        self.account_for(self.job(name), 'R')
        kill_tasks(self.job(name))
        return []

    def signal(self, name: str, action: str) -> Fields:
        """A suspended job has no slots on the server, and gets them again when it resumes."""
        job = self.job(name)
        if action == 'suspend':
            job.attributes['job_state'] = 'S'
            self.free_slots(job)
            kill_tasks(job, signal.SIGSTOP)
        elif action == 'resume':
            shares = [Share(self.moms[host], job.hosts.count(host), 0) for host in dict.fromkeys(job.hosts)]
            if not all(share.fits() for share in shares):
                raise Refusal(*NO_ROOM)
            job.attributes['job_state'], job.hosts = 'R', []
            for share in shares:
                share.give_to(job)
            kill_tasks(job, signal.SIGCONT)
        elif job.attributes['job_state'] == 'R':
            kill_tasks(job, int(action))
        else:
            raise Refusal(15018, 'Request invalid for state of job')
        return []

    def free_slots(self, job: Job) -> None:
        for mom in self.moms.values():
            mom.jobs = {slot: holder for slot, holder in mom.jobs.items() if holder != job.name}
            mom.gpu_jobs = {gpu: holder for gpu, holder in mom.gpu_jobs.items() if holder != job.name}

    def share(self, part: str) -> Share:
        """Reads a part of a location, such as n1:ppn=4:gpus=1."""
        host, *fields = part.split(':')
        counts = dict(field.split('=') for field in fields)
        return Share(self.moms[host], int(counts['ppn']), int(counts.get('gpus', 0)))

    def runjob(self, name: str, location: str) -> Fields:
        """The server answers only when the job's first mom has, but serves other requests meanwhile."""
        with self.lock:
            job = self.job(name)
            fault, self.next_run = self.next_run, ''
            moms = self.assign_hosts(job, location, fault)
        if fault == 'stop_mom':
            os.kill(int(moms[0].file('mom_priv/mom.lock').read_text()), signal.SIGSTOP)
        moms[0].await_answer()
        job.attributes['substate'] = '42'
        threading.Thread(target=self.see_through, args=(job, moms)).start()
        if fault == 'start_and_hang_up':
            raise ConnectionError
        return []

    def assign_hosts(self, job: Job, location: str, fault: str) -> list[Mom]:
        if fault == 'hang_up':
            raise ConnectionError
        if fault == 'delete':
            self.delete(job.name)
        if job.attributes['job_state'] not in 'QH':
            raise Refusal(15018, 'Request invalid for state of job')
        shares = [self.share(part) for part in location.split('+')]
        if fault == 'refuse' or not all(share.fits() for share in shares):
            raise Refusal(*NO_ROOM)
        job.hosts, job.gpus = [], []
        for share in shares:
            share.give_to(job)
        moms = [share.mom for share in shares]
        job.attributes.update(job_state='R', substate='40', start_time=now(),
                              start_count=str(int(job.attributes.get('start_count', 0)) + 1),
                              exec_host='+'.join(f'{mom.name}/{slots_of(mom, job.name)}' for mom in moms))
        if job.gpus:
            job.attributes['exec_gpus'] = '+'.join(f'{host}-gpu/{gpu}' for host, gpu in job.gpus)
        self.account_for(job, 'S')
        return moms

    def see_through(self, job: Job, moms: list[Mom]) -> None:
        records = [mom.file(f'mom_priv/jobs/{job.file_name()}.JB') for mom in moms]
        for record in records:
            record.touch()
        status = run_job(job, moms)
        for record in records:
            record.unlink()
        with self.lock:
            self.free_slots(job)
            job.attributes['exit_status'] = str(status)
            if status == -3 or job.name in self.rerunning:
                self.rerunning.discard(job.name)
                del job.attributes['exec_host']
                job.attributes['job_state'] = 'Q' if job.attributes['Hold_Types'] == 'n' else 'H'
            else:
                job.attributes.update(job_state='C', comp_time=now())
                self.account_for(job, 'E')
        call_scheduler()

    def account_for(self, job: Job, kind: str) -> None:
        """Logs that the job has started (S), been requeued (R) or ended (E)."""
        own = job.attributes
        fields = []
        if kind != 'R':
            fields += [f'user={own["euser"]} group={own["egroup"]} queue={own["queue"]} qtime={own["qtime"]}',
                       f'etime={own["qtime"]} start={own["start_time"]} exec_host={own["exec_host"]}']
        if kind == 'E':
            run_time = time.strftime('%H:%M:%S', time.gmtime(int(own['comp_time']) - int(own['start_time'])))
            fields += [f'total_execution_slots={len(job.hosts)} end={own["comp_time"]}',
                       f'resources_used.walltime={run_time}']
        log = self.moms[job.hosts[0]].home / 'server_priv/accounting' / time.strftime('%Y%m%d')
        log.parent.mkdir(exist_ok=True)
        with log.open('a') as stream:
            print(f'{time.strftime("%m/%d/%Y %H:%M:%S")};{kind};{job.name};{" ".join(fields)}', file=stream)

    def tm_slots(self, name: str) -> Fields:
        return [str(slot) for slot in range(len(self.job(name).hosts))]

    def tm_spawn(self, name: str, slot: str, output: str, count: str, *rest: str) -> Fields:
        job = self.job(name)
        variables = dict(item.split('=', 1) for item in rest[int(count):])
        return [str(self.moms[job.hosts[int(slot)]].start_task(job, list(rest[:int(count)]), variables, output))]

    def tm_obit(self, name: str, task: str) -> Fields:
        return [str(exit_status(self.job(name).tasks[int(task)]))]

    def clearmsg(self, node: str) -> Fields:
        while self.moms[node].busy:
            time.sleep(0.01)
        self.moms[node].error = ''
        return []

    def control(self, order: str) -> Fields:
        if order in ('stop', 'start'):
            self.is_up = order == 'start'
            call_scheduler()
        elif order.startswith('on next runjob '):
            self.next_run = order.split()[-1]
        elif order.startswith('act as version '):
            for mom in self.moms.values():
                mom.is_old = order.endswith('2.5')
        else:
            self.manage(*order.replace(' = ', ' ').split())
        return []

    def manage(self, verb: str, kind: str, *words: str) -> None:
        """qmgr's create, set and unset, with one attribute at a time."""
        if kind == 'node':
            node, name, setting = words
            setattr(self.moms[node], name, int(setting) if name == 'gpus' else setting)
            return
        attributes = self.attributes if kind == 'server' else self.queues.setdefault(words[0], {})
        name, *value = words if kind == 'server' else words[1:]
        if verb == 'unset':
            del attributes[name]
        else:
            attributes[name] = value[0]

    def answer(self, verb: str, *arguments: str) -> Fields:
        if not self.is_up and verb != 'control':
            raise ConnectionError
        try:
            if verb in ('tm_obit', 'clearmsg', 'runjob'):
                return ['0', '', *getattr(self, verb)(*arguments)]
            with self.lock:
                return ['0', '', *getattr(self, verb)(*arguments)]
        except Refusal as refusal:
            return [str(part) for part in refusal.args]


def main(path: str, home: str, plugin_host: str, *nodes: str) -> None:
    moms = [Mom(name, int(slots), process, Path(home)) for name, slots, process in (node.split(':') for node in nodes)]
    server = Server(moms)

    def take_statuses() -> None:
        # Only the first has the resource plugin.
        for mom in moms:
            mom.take_status(plugin_host if mom is moms[0] else '')

    class Handler(socketserver.StreamRequestHandler):
        def handle(self) -> None:
            try:
                reply = server.answer(*self.rfile.read().decode().split('\0')[:-1])
                self.wfile.write(''.join(text + '\0' for text in reply).encode())
            except ConnectionError:
                pass

    for mom in moms:
        mom.listen()
    take_statuses()
    listener = socketserver.ThreadingUnixStreamServer(path, Handler)
    Path(path).chmod(0o666)
    threading.Thread(target=listener.serve_forever, daemon=True).start()
    while True:
        time.sleep(2)
        take_statuses()


if __name__ == '__main__':
    main(*sys.argv[1:])
