"""The import contract that pyproject.toml calls `public_modules`."""

from importlinter import Contract, ContractCheck, fields, output


def _under(module, packages):
    return any(module == package or module.startswith(f"{package}.") for package in packages)


class PublicModules(Contract):
    """Of the modules under `private`, those under `importers` import only the `public` ones.

    A public package does not make its submodules public.
    """

    importers = fields.ListField(subfield=fields.StringField())
    private = fields.ListField(subfield=fields.StringField())
    public = fields.ListField(subfield=fields.StringField())

    def check(self, graph, verbose):
        faults = [
            f"{name} does not exist"
            for name in (*self.importers, *self.private, *self.public)
            if name not in graph.modules
        ]
        faults += [
            f"{module} -> {imported}"
            for importer in self.importers
            for module in sorted(graph.modules)
            if _under(module, [importer])
            for imported in sorted(graph.find_modules_directly_imported_by(module))
            if _under(imported, self.private)
            and not _under(imported, [importer])
            and imported not in self.public
        ]
        return ContractCheck(kept=not faults, metadata={"faults": faults})

    def render_broken_contract(self, check):
        for fault in check.metadata["faults"]:
            output.print_error(fault)
