import time

import jwt
import pytest

from tests.support.issuers import OidcIssuer
from tollscan.api.gateway import Caller
from tollscan.gateway.cluster import callers
from tollscan.gateway.cluster.callers import callers_of

pytestmark = pytest.mark.anyio


@pytest.fixture
async def issuer(tmp_path):
    async with OidcIssuer(tmp_path).running() as running:
        yield running


def admitting(issuer, **changes):
    oidc = {"issuer": issuer.url, "audience": "mcp", "subjects": ["agent"], "caBundle": issuer.ca_pem} | changes
    return callers_of([Caller.model_validate({"oidc": oidc})], "team", None, "").authenticate


async def test_a_listed_subject_is_named_with_its_issuer(issuer):
    authenticate = admitting(issuer)
    for token in (issuer.token(), issuer.token(aud=["other", "mcp"])):
        assert await authenticate(token) == f"{issuer.url}#agent"
    assert issuer.fetches == 1


@pytest.mark.parametrize(
    "claims",
    [
        {"sub": "other"},
        {"aud": "other"},
        {"aud": None},
        {"iss": "https://other.test"},
        {"exp": 1},
        {"exp": None},
        {"nbf": 2**33},
    ],
)
async def test_a_token_with_any_wrong_claim_is_refused(issuer, claims):
    assert await admitting(issuer)(issuer.token(**claims)) is None


async def test_a_token_that_the_issuer_did_not_sign_is_refused(issuer, tmp_path_factory):
    claims = jwt.decode(issuer.token(), options={"verify_signature": False})
    impostor = OidcIssuer(tmp_path_factory.mktemp("impostor"))
    impostor.url = issuer.url
    unsigned, shared_secret = jwt.encode(claims, None, "none"), jwt.encode(claims, "k" * 32, "HS256", {"kid": "first"})
    for token in (impostor.token(), unsigned, shared_secret, "not.a.token", "\udcff", "", None):
        assert await admitting(issuer)(token) is None


async def test_an_issuer_whose_certificate_is_not_trusted_admits_nobody(issuer):
    assert await admitting(issuer, caBundle=None)(issuer.token()) is None


async def test_a_new_key_is_fetched_but_unknown_keys_cannot_flood_the_issuer(issuer, monkeypatch):
    authenticate = admitting(issuer)
    assert await authenticate(issuer.token())
    issuer.rotate("second")
    assert [await authenticate(issuer.token()) for _ in range(3)] == [None] * 3 and issuer.fetches == 1
    monkeypatch.setattr(callers, "KEYS_RETRY_SECONDS", 0)
    assert await authenticate(issuer.token())


async def test_a_token_that_was_admitted_is_refused_once_it_has_expired(issuer, monkeypatch):
    authenticate, token = admitting(issuer), issuer.token(exp=int(time.time()) - 1)
    assert await authenticate(token)
    monkeypatch.setattr(callers, "_CLOCK_SKEW_SECONDS", 0)
    assert await authenticate(token) is None
