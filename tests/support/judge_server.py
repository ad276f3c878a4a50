"""A judge on loopback that speaks each provider's protocol, and fails in each of their ways."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "the-judges-own-key"


def completion(content, finish_reason="stop"):
    choice = {"message": {"role": "assistant", "content": content}, "finish_reason": finish_reason}
    return {"model": "mock", "choices": [choice], "usage": {"prompt_tokens": 300, "completion_tokens": 20}}


class JudgeServer(ThreadingHTTPServer):
    daemon_threads = True
    request_queue_size = 256

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.closing = threading.Event()
        self.says("continue")
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def settings(self, provider="deepseek", **more):
        return {"provider": provider, "base_url": self.url, "api_key": KEY, **more}

    def unlimited_settings(self):
        budgets = ("daily_calls", "daily_tokens", "user_daily_calls", "user_daily_tokens")
        judge = self.settings(calls_per_minute=1_000_000) | dict.fromkeys(budgets, "unlimited")
        return "".join(f"judge.{name} = {json.dumps(value)}\n" for name, value in judge.items())

    @property
    def evidence(self):
        return [body.get("state") or body["messages"][-1]["content"] for _, _, body in self.requests]

    def says(self, action, next_check_s=10, reason="it looks that way", score=0.9):
        def reply(handler, body):
            if "questions" not in body:
                content = json.dumps({"action": action, "next_check_s": next_check_s, "reason": reason})
                return handler.answer(200, completion(content))
            scores = dict.fromkeys(body["questions"]["action"]["criteria"], (1 - score) / 3) | {action: score}
            answers = {
                "action": {"type": "choice", "choice": action, "confidence": 0.99, "probabilities": scores},
                "next_check_s": {"type": "choice", "choice": str(next_check_s), "confidence": 0.5},
            }
            return handler.answer(200, {"answers": answers, "usage": {"input_tokens": 300, "output_tokens": 20}})

        self.reply = reply

    def answers(self, status, body="", headers=None):
        self.reply = lambda handler, _: handler.answer(status, body, headers)

    def reasons(self, refuses=(), cut_message=None):
        """Think for 1,000 tokens before each answer, and refuse these parameters in OpenAI's words."""
        accept = self.reply
        refusals = {
            "max_tokens": "Unsupported parameter: 'max_tokens' is not supported with this model. "
            "Use 'max_completion_tokens' instead.",
            "temperature": "Unsupported value: 'temperature' does not support 0 with this model. "
            "Only the default (1) value is supported.",
        }

        def reply(handler, body):
            for name in refuses:
                if name in body:
                    return handler.answer(400, {"error": {"message": refusals[name], "param": name}})
            if body.get("max_tokens", body.get("max_completion_tokens")) < 1000:
                return handler.answer(200, {"choices": [{"message": cut_message or {}, "finish_reason": "length"}]})
            return accept(handler, body)

        self.reply = reply

    def is_claude(self, refusal_of_disabled=None, accepts=("disabled",)):
        """Think by default, for 1,000 tokens, and take only these types of `thinking`.

        From platform.claude.com/docs/en/build-with-claude/thinking/turn-off/troubleshooting.
        """

        def reply(handler, body):
            thinking = body.get("thinking", {}).get("type", "adaptive")
            if thinking not in ("adaptive", *accepts):
                error = {"type": "invalid_request_error", "message": refusal_of_disabled}
                return handler.answer(400, {"type": "error", "error": error})
            blocks = []
            if thinking == "adaptive":
                blocks.append({"type": "thinking", "thinking": "", "signature": "opaque"})
                if body["max_tokens"] < 1000:
                    return handler.answer(200, {"content": blocks, "stop_reason": "max_tokens"})
            verdict = json.dumps({"action": "continue", "next_check_s": 10, "reason": "it looks that way"})
            blocks.append({"type": "text", "text": verdict})
            return handler.answer(200, {"content": blocks, "stop_reason": "end_turn"})

        self.reply = reply

    def drips(self, opening=b"HTTP/1.0 200 OK\r\n\r\n", drop=b"\n"):
        """Begin each answer, and never finish it."""

        def reply(handler, _):
            with suppress(OSError):
                handler.wfile.write(opening)
                while not self.closing.wait(0.05):
                    handler.wfile.write(drop)

        self.reply = reply


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, self.headers, body))
        self.server.reply(self, body)

    def answer(self, status, body, headers=None):
        self.send_response(status)
        for name, value in (headers or {}).items():
            self.send_header(name, value)
        self.end_headers()
        if not isinstance(body, str):
            body = json.dumps(body)
        with suppress(OSError):
            self.wfile.write(body.encode())

    def log_message(self, *_):
        pass
