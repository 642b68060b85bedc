"""The deployment zips: their size, and the time from a process's start to its first reply."""

import json
import queue
import ssl
import subprocess
import sys
import tempfile
import threading
import time
import zipfile
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import median

import botocore
from world import ACCOUNT, FUNCTIONS, WEST, Figure

TRIALS = 25
seen: queue.Queue[tuple[str, float]] = queue.Queue()


class Stub(BaseHTTPRequestHandler):
    """Plays Lambda's runtime API, and a table with no plans."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        # With no plans, an alarm takes one call. The schedule's event also reads the open problems.
        event = {"source": "aws.cloudwatch", "detail-type": "CloudWatch Alarm State Change", "detail": {}}
        self.answer(event | {"resources": [f"arn:aws:cloudwatch:{WEST}:{ACCOUNT}:alarm:east"]})

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["content-length"]))
        seen.put((self.path, time.perf_counter()))
        if self.path == "/":
            self.answer({"Items": []})
        else:
            # Unanswered, so that the function asks for no second event.
            self.rfile.read()

    def answer(self, value: object) -> None:
        body = json.dumps(value).encode()
        self.send_response_only(200)
        self.send_header("lambda-runtime-aws-request-id", "1")
        self.send_header("lambda-runtime-deadline-ms", str(int(time.time() + 60) * 1000))
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


class Server(ThreadingHTTPServer):
    def __init__(self, tls: ssl.SSLContext | None) -> None:
        super().__init__(("127.0.0.1", 0), Stub)
        self.socket = tls.wrap_socket(self.socket, server_side=True) if tls else self.socket
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def handle_error(self, request: object, client_address: object) -> None:
        """Each function is killed with its connections open."""


def certify(folder: Path) -> tuple[ssl.SSLContext, Path]:
    """A certificate for loopback, and a bundle that has it beside the public roots, which both contenders load."""
    key, certificate, bundle = (folder / name for name in ["key.pem", "certificate.pem", "bundle.pem"])
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=bench -addext subjectAltName=IP:127.0.0.1"
    words = [*request.split(), "-addext", "basicConstraints=CA:FALSE", "-keyout", str(key), "-out", str(certificate)]
    subprocess.run(words, capture_output=True, check=True)
    bundle.write_text(Path(botocore.__file__).with_name("cacert.pem").read_text() + "\n" + certificate.read_text())
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    return tls, bundle


def first_reply(command: list[str], env: dict[str, str]) -> float:
    started = time.perf_counter()
    with subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL) as process:
        try:
            (call, _), (reply, at) = seen.get(timeout=20), seen.get(timeout=20)
        finally:
            process.kill()
    if call != "/" or not reply.endswith("/response"):
        raise RuntimeError(f"{command} sent {call} and {reply}, not one call and a reply")
    return at - started


def cold_start() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        tls, bundle = certify(Path(folder))
        bootstrap = zipfile.ZipFile(Path(FUNCTIONS, "route-event/bootstrap.zip")).extract("bootstrap", folder)
        Path(bootstrap).chmod(0o755)
        env = {
            "AWS_LAMBDA_RUNTIME_API": f"127.0.0.1:{Server(None).server_port}",
            "AWS_ENDPOINT_URL": f"https://127.0.0.1:{Server(tls).server_port}",
            "STATE_MACHINE_ARN": f"arn:aws:states:{WEST}:{ACCOUNT}:stateMachine:switchyard",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_LAMBDA_FUNCTION_MEMORY_SIZE": "256",
            "HOME": folder,
        }
        env |= dict.fromkeys(["AWS_REGION", "AWS_DEFAULT_REGION"], WEST)
        env |= dict.fromkeys(["SSL_CERT_FILE", "AWS_CA_BUNDLE"], str(bundle))
        env |= dict.fromkeys(["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"], "test")
        env |= dict.fromkeys(["AWS_LAMBDA_FUNCTION_NAME", "AWS_LAMBDA_FUNCTION_VERSION"], "bench")
        handler = [sys.executable, str(Path(__file__).with_name("cold_handler.py"))]
        trials = [(first_reply([bootstrap], env), first_reply(handler, env)) for _ in range(TRIALS)]
    ours, theirs = (median(times) * 1000 for times in zip(*trials, strict=True))
    measure = f"Process start to first reply, one TLS call, median of {TRIALS}"
    yield Figure(measure, f"{ours:.0f} ms", "≤ 1/10 of boto3's", ours <= theirs / 10, f"{theirs:.0f} ms")


def sizes() -> Iterator[Figure]:
    zips = [it for it in Path(FUNCTIONS).glob("*/bootstrap.zip") if it.parent.name != "switchyard"]
    megabytes = [file.stat().st_size / 1e6 for file in zips]
    text = f"{min(megabytes):.1f} to {max(megabytes):.1f} MB"
    yield Figure(f"Size of each of the {len(zips)} zips", text, "≤ 6 MB", max(megabytes) <= 6)
