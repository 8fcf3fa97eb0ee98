import pytest

from tollscan.model.redaction import Redactor


@pytest.mark.parametrize(
    "secret",
    [
        "HOST=postgres\nexport API_KEY='sk-live-1234'\n",
        "users:\n- name: postgres\n  user:\n    token: sk-live-1234\n",
        "[postgres]\naws_secret_access_key = sk-live-1234\n",
        "host=postgres password=sk-live-1234 sslmode=require",
        "Server=postgres;Pwd=sk-live-1234;",
        "https://postgres.example/v1?api_key=sk-live-1234&page=1",
        'user = "postgres"\nauthorization: Bearer sk-live-1234 # for now',
    ],
)
def test_a_credential_among_other_settings_is_redacted_and_they_are_not(secret):
    assert Redactor([secret]).text("postgres: bad key sk-live-1234") == "postgres: bad key [REDACTED]"
