import pytest

pytest.register_assert_rewrite("harness")


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    report = (yield).get_result()
    if report.skipped:
        report.outcome = "failed"
        report.longrepr = "a skipped test counts as a failure"
