from kward_host.base.secrets.variables import secrets_in


def test_a_secret_is_known_by_its_name_or_by_a_password_in_a_url():
    secret = {"DB_PASS": "a", "site_cookie": "b", "SENTRY_DSN": "c", "AWS_KEY": "/d", "DB_URL": "pg://me:e@host"}
    assert secrets_in(secret | {"LANG": "C", "SITE": "https://host:80/"}) == list(secret.values())
