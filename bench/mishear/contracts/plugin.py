"""What all five kinds of plugin share: checked parameters, a SPEC and an identity."""

import hashlib
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from mishear.entry_points import Kind, name_of
from mishear.errors import MishearError, Unsupported, unknown_name
from mishear.spec import Spec, from_text, to_text


class Plugin(BaseModel):
    """A frozen set of parameters. Each field is a SPEC key; the first takes the bare value."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    kind: ClassVar[Kind]
    version: ClassVar[int] = 1
    """Raise it when the same parameters start to give other results."""

    @classmethod
    def from_spec(cls, spec: Spec) -> Self:
        values = dict(spec.keyed)
        for key in values:
            if key not in cls.model_fields:
                raise unknown_name(f"parameter of {spec.name}", key, cls.model_fields)
        if spec.bare is not None:
            first = next(iter(cls.model_fields), None)
            if first is None:
                raise MishearError(f"{spec.name} takes no parameters, but got {spec.bare!r}")
            if first in values:
                raise MishearError(f"{spec.name}: {first} is given twice")
            values[first] = spec.bare
        read = {k: from_text(text, cls.model_fields[k].annotation) for k, text in values.items()}
        try:
            return cls.model_validate(read)
        except ValidationError as error:
            fault = error.errors()[0]
            key = str(fault["loc"][0]) if fault["loc"] else ""
            if fault["type"] == "missing":
                raise Unsupported(f"{spec.name} needs a value for {key}") from error
            given = f"{key}={values[key]}" if key in values else key
            cause = fault["msg"].removeprefix("Value error, ")
            raise MishearError(": ".join(filter(None, [spec.name, given, cause]))) from error

    @property
    def name(self) -> str:
        own = type(self)
        return name_of(self.kind, own) or f"{own.__module__}:{own.__qualname__}"

    @property
    def spec(self) -> str:
        """The one SPEC of this plugin: its first parameter, and others that are not at default."""
        fields = type(self).model_fields
        first = next(iter(fields), "")
        shown = {
            key: to_text(getattr(self, key), chains=self.kind == "defense")
            for key, field in fields.items()
            if getattr(self, key) != field.default or (key == first and field.default is not None)
        }
        is_object = ":" in self.name
        is_bare = not is_object and isinstance(getattr(self, first, None), str | tuple)
        items = [
            text if key == first and is_bare else f"{key}={text}" for key, text in shown.items()
        ]
        return f"{self.name}{',' if is_object else ':'}{','.join(items)}" if items else self.name

    def fingerprint(self) -> str | None:
        """A hash of what decides results besides parameters and code, such as weights or a file.

        A plugin that defines it is not probed. None means that it cannot be known, so nothing that
        depends on the plugin is cached.
        """
        parts = [(part.version, part.fingerprint()) for part in self.parts()]
        if any(fingerprint is None for _, fingerprint in parts):
            return None
        return hashlib.sha256(repr(parts).encode()).hexdigest() if parts else ""

    def parts(self) -> Sequence["Plugin"]:
        """The other plugins that this one runs, whose code and weights also decide its results."""
        return ()

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        """Without the cached properties, which belong to the old parameters."""
        fields = type(self).model_fields
        for key in (update or {}).keys() - fields.keys():
            raise unknown_name(f"parameter of {self.name}", key, fields)
        copy = super().model_copy(update=update, deep=deep)
        copy._unload()
        return copy

    def _unload(self) -> None:
        """Forget the cached properties, so that they load again on next use."""
        for key in vars(self).keys() - type(self).model_fields.keys():
            del vars(self)[key]

    def __getstate__(self) -> dict[Any, Any]:
        """A worker loads for itself what a probe has loaded here."""
        parameters = {name: getattr(self, name) for name in type(self).model_fields}
        return super().__getstate__() | {"__dict__": parameters}

    def __str__(self) -> str:
        return self.spec
