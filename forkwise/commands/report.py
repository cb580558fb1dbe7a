from forkwise.output import AsJson, JobError, print_json


def report(as_json: AsJson = False) -> None:
    """Bring the HTML report of all that was measured here up to date, and print its path."""
    from warehouse import locations
    from warehouse.store import open_store
    from workflows import reporting

    if not reporting.has_results(store := open_store(locations.home())):
        raise JobError(f"there is no report in {store.home} yet. `forkwise run` makes one.")
    path = reporting.write_report(store)
    if as_json:
        print_json({"report": path})
    else:
        print(path)
