import pytest
from peers import MailServer
from support import extra

from edge.outputs.notifications.destinations import Address, destinations
from edge.outputs.notifications.message import notification
from edge.records import event
from edge.settings.declared import Settings
from edge.storage.events import stamped
from firmware_bridge.errors import UsageError

extra("notify", "apprise")


def test_a_users_text_stays_text_in_a_mail():
    notice = notification("<b>Süd</b>\r\nBcc: x@y.test", stamped(event("", 0, "reset", "<i>a</i>"), 0), [])
    with MailServer().start() as server:
        assert Address(f"{server.address}&format=html").send(notice) is None
    mail = server.taken[0]["mail"]
    assert mail["Subject"] == r"<b>Süd</b>\r\nBcc: x@y.test: reset" and mail["Bcc"] is None
    assert "&lt;i&gt;a&lt;/i&gt;" in mail.get_body(("html",)).get_content()


@pytest.mark.parametrize("address", ["s3cret-t0ken", "mailto://:s3cret@"])
def test_a_wrong_address_is_refused_at_the_start_and_not_repeated(address):
    with pytest.raises(UsageError, match="notify address 1") as refusal:
        destinations(Settings(notify=(address,)))
    assert "s3cret" not in str(refusal.value)


def test_a_command_line_is_no_program():
    with pytest.raises(UsageError, match="There is no shell"):
        destinations(Settings(on_event="echo a | mail"))
