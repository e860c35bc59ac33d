from kward_host.base.secrets.variables import inherited_secrets, secrets_in


def test_a_secret_is_known_by_its_name_or_by_a_password_in_a_url():
    secret = {"DB_PASS": "a", "site_cookie": "b", "SENTRY_DSN": "c", "AWS_KEY": "/d", "DB_URL": "pg://me:e@host"}
    assert secrets_in(secret | {"LANG": "C", "SITE": "https://host:80/"}) == list(secret.values())


def test_a_whole_environment_has_variables_that_only_look_secret():
    secret = {"GH_TOKEN": "a1b2c3d4", "AWS_SECRET_ACCESS_KEY": "/a1b2/c3d4", "DB": "pg://me:e@host"}
    plain = {"GIT_AUTHOR_NAME": "Ann Other", "SSH_KEY": "/tmp/id_rsa", "USE_AUTH": "true", "PWD": "/gone/away"}
    assert inherited_secrets(secret | plain) == list(secret.values())
