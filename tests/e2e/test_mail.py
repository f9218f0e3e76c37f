"""The report by mail, through aiosmtpd."""
import email.policy
import socket
from email import message_from_bytes

from harness import Skip, sh, tool
from harness.tls import self_signed

GOAL = "Größe .ändern " * 6 + "\r\nBcc: spy@example.org"


class Inbox:
    def __init__(self, desk, **options):
        try:
            from aiosmtpd.controller import Controller
        except ImportError:
            raise Skip("aiosmtpd is not installed")
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        self.mails, self.verdict = [], "250 OK"
        self.options = ["--email", "me@example.org", "--smtp-url", f"smtp://127.0.0.1:{port}"]
        controller = Controller(self, hostname="127.0.0.1", port=port, server_hostname="test",
                                ready_timeout=60, **options)
        controller.start()
        desk.cleanup.callback(controller.stop)

    async def handle_DATA(self, server, session, envelope):
        assert envelope.rcpt_tos == ["me@example.org"]
        if self.verdict.startswith("250"):
            self.mails.append(message_from_bytes(envelope.content, policy=email.policy.default))
        return self.verdict


def attachments(mail):
    return {part.get_filename(): part.get_payload(decode=True) for part in mail.iter_attachments()}


def test_the_report_goes_out_over_starttls_with_a_login(desk):
    tls, certificate = self_signed(desk)
    inbox = Inbox(desk, tls_context=tls, require_starttls=True, auth_required=True,
                  auth_callback=lambda _, *login: login == (b"me", b"open sesame"))
    desk.configure(f"[email]\nuser = me\npassword_command = echo open sesame\n"
                   f"ca_file = {certificate}\nmax_attached_bytes = 5k\n")
    desk.run([tool("write_file", path='doc/grün "1".txt', content=".\n"), sh("touch empty"),
              sh("head -c 9000 /dev/zero > big.bin")], *inbox.options, task=GOAL)
    mail, = inbox.mails
    assert mail["Subject"].split() == f"[{desk.project.name}] finished: {GOAL}".split()
    assert mail["Bcc"] is None and mail["Date"].datetime
    assert mail["From"] == "belay <me@example.org>"
    files, body = attachments(mail), mail.get_body(("plain",)).get_content()
    assert 'doc/grün "1".txt' in body and "past the limit of 5000 bytes: big.bin" in body
    desk.git("apply", "--check", input=files.pop("change.patch").decode())
    assert files == {'grün "1".txt': b".\n", "empty": b""}


def test_a_failed_send_can_be_repeated_and_a_gate_is_reported(desk):
    inbox = Inbox(desk)
    inbox.verdict = "451 Try later"
    run = desk.run([sh("echo x > made"), sh("rm README.md")], *inbox.options, expect=4)
    assert "belay show report --email" in run.err and not inbox.mails
    inbox.verdict = "250 OK"
    desk.belay("show", "report", *inbox.options, "--email-from", '"Shop, Ltd." <ci@example.org>')
    mail, = inbox.mails
    assert mail["Subject"] == f"[{desk.project.name}] waiting: Tidy the shop."
    sender, = mail["From"].addresses
    assert (sender.display_name, sender.addr_spec) == ("Shop, Ltd.", "ci@example.org")
    assert attachments(mail)["made"] == b"x\n"
    assert "rm README.md" in mail.get_body(("plain",)).get_content()


def test_an_accepted_change_is_still_attached(desk):
    inbox = Inbox(desk)
    desk.run([sh("echo x > made")], "--accept", *inbox.options)
    assert set(attachments(inbox.mails[0])) == {"change.patch", "made"}


def test_wrong_settings_stop_the_run_before_it_starts(desk):
    for options, fix in [(["--email", "me@example.org"], "--smtp-url"),
                         (["--email", "me@example.org\nBcc: x@y"], "plain address"),
                         (["--email", "me@example.org", "--smtp-url", "http://x"], "smtps://")]:
        run = desk.run([], *options, expect=2)
        assert fix in run.err and not run.server.requests
