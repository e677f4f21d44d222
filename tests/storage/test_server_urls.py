"""The one spelling of a server's URL. Nothing here connects."""

import pytest

from memdesk.model.errors import MemdeskError
from memdesk.workspace.locations import server_at


def location(url):
    server, address = server_at(url)
    return server.location_at(address)


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("redis://LocalHost?db=3", "redis://localhost:6379/3"),
        ("redis://:s3cr@t@[::1]/1?db=2&prefix=deepcrew:", "redis://[::1]:6379/2"),
        ("redis://h/0?decode_responses=True&protocol=3&prefix=a b:", "redis://h:6379/0?prefix=a%20b:"),
        ("rediss://h?ssl_password=s3cr&ssl_keyfile=/k.pem", "rediss://h:6379/0?ssl_keyfile=/k.pem"),
        ("unix://ana@/run/My%20Redis.sock?password=s3cr", "unix://ana@/run/My%20Redis.sock?db=0"),
        ("postgres://h/lab?ssl=true&application_name=x", "postgresql://h:5432/lab?sslmode=require"),
        ("postgresql:///lab", "postgresql:///lab"),
        ("postgresql://?host=/run/PG&user=ana&dbname=lab&password=s3cr", "postgresql://ana@%2Frun%2FPG:5432/lab"),
        ("postgresql:///lab?host=h&port=6432&sslpassword=s3cr", "postgresql://h:6432/lab"),
        ("postgresql://a,[::1]:5433/lab", "postgresql://a:5432,[::1]:5433/lab"),
        ("postgresql:///lab?host=a,b&port=1,2", "postgresql://a:1,b:2/lab"),
        ("postgresql://?service=lab", "postgresql:///?service=lab"),
        ("postgresql://h/lab?options=-c%20a%3Db", "postgresql://h:5432/lab?options=-c%20a%3Db"),
    ],
)
def test_a_url_has_one_spelling_without_its_passwords(url, expected):
    assert location(url) == location(expected) == expected


def test_a_password_belongs_to_one_server_whatever_names_that():
    urls = ("?service=a", "?service=b", "/lab?hostaddr=127.0.0.1", "/lab", "h/lab", "h/other?sslmode=require")
    accounts = [server_at(f"postgresql://ana@{url}")[1].account for url in urls]
    assert (len(set(accounts)), accounts[-1]) == (5, "postgresql://ana@h:5432")


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("redis://h?dbb=1", "the option dbb"),
        ("redis://h?password=a&s3cr", "one of that URL's options"),
        ("redis://h?db=x", "database number"),
        ("redis://h?ssl_ca_certs=/c.pem", "rediss://"),
        ("redis://h?socket_timeout=soon", "socket_timeout"),
        ("redis://h?socket_timeout=-1", "above 0"),
        ("redis://a:1,b:2", "cluster"),
        ("redis://:s3cr/et@h", "%2F"),
        ("redis://ana:s3cr?et@h", "%3F"),
        ("redis://:123?s3cr=t@h", "%3F"),
        ("redis://h:99999", "not a URL"),
        ("unix://run/redis.sock", "three slashes"),
        ("postgresql://h/lab?sslmod=require", "the option sslmod"),
        ("postgresql://h/lab?scram_client_key=s3cr", "secret"),
        ("postgresql:///lab?host=a,b,c&port=1,2", "one for each host"),
    ],
)
def test_what_is_wrong_with_a_url_is_named_without_its_password(url, cause):
    with pytest.raises(MemdeskError, match=cause) as raised:
        location(url)
    assert "s3cr" not in str(raised.value)
