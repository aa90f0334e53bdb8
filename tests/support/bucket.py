"""A stand-in for Google Cloud Storage: a flat store of objects that appear whole, with no real folders."""

import io

import fsspec


class Bucket(fsspec.AbstractFileSystem):
    protocol = ("gs", "gcs")
    cachable = False

    def __init__(self):
        super().__init__()
        self.objects = {}

    def ls(self, path, detail=True, **_):
        path = self._strip_protocol(path)
        entries = {}
        for name, data in list(self.objects.items()):
            if name == path:
                entries[name] = {"name": name, "size": len(data), "type": "file", "mtime": 0}
            elif name.startswith(f"{path}/"):
                child = f"{path}/{name[len(path) + 1 :].split('/')[0]}"
                kind = "file" if child == name else "directory"
                entries[child] = {
                    "name": child,
                    "size": len(data) * (child == name),
                    "type": kind,
                    "mtime": 0,
                }
        if not entries and "/" in path:
            raise FileNotFoundError(path)
        return list(entries.values() if detail else entries)

    def _open(self, path, mode="rb", **_):
        objects, name = self.objects, self._strip_protocol(path)
        if "r" in mode:
            if name not in objects:
                raise FileNotFoundError(path)
            return io.BytesIO(objects[name])

        class Upload(io.BytesIO):
            def close(self):
                if not self.closed:
                    objects[name] = self.getvalue()
                super().close()

        return Upload()

    def cp_file(self, source, destination, **_):
        self.objects[self._strip_protocol(destination)] = self.objects[self._strip_protocol(source)]

    def _rm(self, path):
        self.objects.pop(self._strip_protocol(path), None)
