"""Two nights on a real one-node Slurm, started here with a private configuration."""

import contextlib
import getpass
import os
import shutil
import signal
import socket
import subprocess
import unittest
from pathlib import Path
from unittest import mock

from support import (
    DOUBLER,
    HOSTILE,
    ROOT,
    WARPFUZZ,
    InFolder,
    corpus_of,
    files_in,
    has_fuzzed,
    stored_run,
    wait_for,
    write_case,
)

CONFIGURATION = """\
ClusterName=test
SlurmctldHost={host}({address})
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
NodeName=node NodeHostname={host} NodeAddr={address} CPUs=4 State=UNKNOWN
PartitionName=all Nodes=node Default=YES
"""


def free_ports():
    with socket.socket() as a, socket.socket() as b:
        for each in a, b:
            each.bind(("127.0.0.1", 0))
        return a.getsockname()[1], b.getsockname()[1]


def output(*words):
    return subprocess.run(words, capture_output=True, text=True, check=False).stdout


class Slurm(InFolder):
    def daemon(self, program, *words):
        with open(program + ".log", "w") as log:
            process = subprocess.Popen(
                ["/usr/sbin/" + program, *words], stdout=log, stderr=log
            )
        self.addCleanup(process.wait)
        self.addCleanup(process.terminate)

    def setUp(self):
        super().setUp()
        folder, user = Path.cwd(), getpass.getuser()
        # The fuzz program, and the folder for the nights, have names that a shell would act on.
        self.state = folder / HOSTILE
        self.program = str(shutil.copy(DOUBLER, folder / ("fuzz " + HOSTILE)))
        variables = {
            "SLURM_CONF": str(folder / "slurm.conf"),
            "WARPFUZZ": WARPFUZZ,
            "WARPFUZZ_NIGHTLY": str(self.state),
        }
        self.enterContext(mock.patch.dict(os.environ, variables))
        host = socket.gethostname().split(".")[0]
        # The daemons listen only on this address, which on most machines is loopback.
        address = socket.gethostbyname(socket.gethostname())
        Path("slurm.conf").write_text(
            CONFIGURATION.format(
                host=host, address=address, ports=free_ports(), user=user, folder=folder
            )
        )
        Path("munge.key").touch(mode=0o600)
        Path("munge.key").write_bytes(os.urandom(128))
        files = [
            f"--{name}-file={folder}/munge.{name}" for name in ("key", "pid", "seed")
        ]
        self.daemon(
            "munged",
            "--foreground",
            "--force",
            f"--socket={folder}/munge.socket",
            *files,
        )
        wait_for(Path("munge.socket").exists)
        for name in "state", "spool":
            Path(name).mkdir()
        self.daemon("slurmctld", "-D", "-i")
        self.daemon("slurmd", "-D", "-N", "node")
        wait_for(lambda: output("sinfo", "--noheader", "--format=%T").strip() == "idle")
        self.addCleanup(self.drain)
        self.addCleanup(output, "scancel", "--user", user)

    def drain(self):
        wait_for(lambda: not output("squeue", "--noheader"))

    def kill(self, task):
        """As a power cut would. scancel sends SIGTERM first, which lets a shard save."""
        job = output("squeue", "--noheader", "--format=%A", "--jobs", task).strip()
        pids = [
            line.split()[0]
            for line in output("scontrol", "listpids", job).splitlines()[1:]
        ]
        for pid in pids:
            with contextlib.suppress(FileNotFoundError, ProcessLookupError):
                if Path(f"/proc/{pid}/comm").read_text() == "warpfuzz\n":
                    os.kill(int(pid), signal.SIGKILL)

    def submit(self, seconds, *options, more=()):
        targets = [self.program + variant for variant in ("", ":mendable", ":overrun")]
        words = [
            ROOT / "ci/slurm/submit",
            *options,
            "--",
            "--time",
            str(seconds),
            *targets,
            *more,
        ]
        return subprocess.run(words, stdout=subprocess.PIPE, text=True, check=False)

    def last_night(self):
        result = self.warpfuzz(
            1, "merge", str(self.state / "last"), "--out", self.state / "last"
        )
        self.assertEqual(result["errors"] + result["unjudged"], [])
        self.assertEqual(len(files_in(self.state / "last/findings")), 2)
        return result, [(bug["variant"], bug["status"]) for bug in result["findings"]]

    def test_two_nights_with_a_shard_killed(self):
        write_case("corpus/doubler/negative.json", [-1])
        shards = [self.state / "shards" / str(i) for i in range(4)]
        array, merge = self.submit(4, "4", "--hold").stdout.split()
        output("scontrol", "hold", merge)
        output("scontrol", "release", array)
        wait_for(lambda: has_fuzzed(shards[2]))
        self.kill(f"{array}_2")
        wait_for(lambda: not output("squeue", "--noheader", "--name=warpfuzz"))
        self.assertEqual(
            [stored_run(each)["finished"] for each in shards], [1, 1, 0, 1]
        )
        self.assertFalse((shards[2] / "report.html").exists())
        inputs = set().union(*map(corpus_of, shards))
        output("scontrol", "release", merge)
        self.drain()

        first, bugs = self.last_night()
        self.assertEqual(bugs, [("mendable", "new"), ("overrun", "new")])
        self.assertEqual(corpus_of(self.state / "last"), inputs)
        self.assertIn(
            "shard 2/4 did not finish", (self.state / "last/report.html").read_text()
        )

        shutil.rmtree("corpus")
        night = self.submit(1.5, "--wait", "2", more=["--only-new"])
        self.assertEqual(night.returncode, 0)
        second, bugs = self.last_night()
        self.assertEqual(bugs, [("mendable", "known"), ("overrun", "known")])
        before, after = first["targets"][0], second["targets"][0]
        self.assertEqual(
            after["corpus_before"], sum(x.startswith("doubler/") for x in inputs)
        )
        self.assertEqual(after["edges_before"], before["device_edges"])
        self.assertGreaterEqual(after["device_edges"], before["device_edges"])
        self.assertEqual(list(Path().rglob("pwned")), [])


if __name__ == "__main__":
    unittest.main()
