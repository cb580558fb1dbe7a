from forkwise.output import AsJson, JobError, print_json


def report(as_json: AsJson = False) -> None:
    """Print the path of the last run's HTML report."""
    from resources import locations

    path = locations.home() / "reports" / "report.html"
    if not path.exists():
        raise JobError(f"there is no report in {path.parent} yet. `forkwise run` makes one.")
    if as_json:
        print_json({"report": path})
    else:
        print(path)
