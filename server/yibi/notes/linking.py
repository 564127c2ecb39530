"""Grouping of identities into patients, and of patients into sources.

The two groupings have opposite failure costs. A patient is what `yibi forget` erases, so it needs positive evidence
that the identities are one person. A source is what the three-patient rule counts, so a possibility is sufficient.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence

from yibi.notes.identity import Identifier, IdentifierScope, KeyedHasher, PatientIdentity
from yibi.notes.models import (
    NATIONAL_ID_KIND,
    NO_PATIENT,
    OWN_ID_KINDS,
    PATIENT_ID_KIND,
    RECORD_ID_KIND,
    UNKNOWN_ID_KIND,
    RawNote,
)

_NAME = "name"
_ALL_ATTRIBUTES = *OWN_ID_KINDS, NATIONAL_ID_KIND, UNKNOWN_ID_KIND, _NAME
_ID_SCOPES: tuple[IdentifierScope, ...] = "own", "shared", "base", "link"
_MAX_MIGRATED_LINK_HOLDER_COUNT = 20  # bounds a pairwise comparison; an id with more holders is a placeholder

type _Attributes = dict[str, set[bytes]]  # the digests of the names, national ids and own ids, by kind


class DisjointSets:
    """A union-find structure over the integers below `size`."""

    def __init__(self, size: int) -> None:
        self._parents, self._sizes = list(range(size)), [1] * size

    def find_root(self, member: int) -> int:
        """Return the representative of the set that contains `member`."""
        while (parent := self._parents[member]) != member:
            self._parents[member] = member = self._parents[parent]
        return member

    def get_size(self, member: int) -> int:
        """Return the size of the set that contains `member`."""
        return self._sizes[self.find_root(member)]

    def merge_sets(self, members: Iterable[int]) -> None:
        """Merge the sets that contain `members`."""
        roots = sorted({self.find_root(member) for member in members}, key=self._sizes.__getitem__)
        for root in roots[:-1]:
            self._parents[root] = roots[-1]
            self._sizes[roots[-1]] += self._sizes[root]


class PatientLinker:
    """Groups `identities` into patients, in near-linear time."""

    def __init__(self, identities: Iterable[PatientIdentity]) -> None:
        # Sorted, so that the result does not depend on the order of the imports.
        self.identities = [identity for _, identity in sorted({each.key: each for each in identities}.items())]
        self._indexes_by_key = {identity.key: index for index, identity in enumerate(self.identities)}
        self._patients = DisjointSets(len(self.identities))
        self._attributes_by_root = {index: _get_attributes(each) for index, each in enumerate(self.identities)}
        for kind, distinguishing_attributes in (
            (PATIENT_ID_KIND, ()),
            (RECORD_ID_KIND, (PATIENT_ID_KIND,)),
            (UNKNOWN_ID_KIND, OWN_ID_KINDS),
        ):
            self._link_by_own_id(kind, distinguishing_attributes)
        self._link_by_shared_id()
        self._link_by_untyped_id()
        self._link_by_migrated_id()

    def get_patient(self, identity_key: bytes) -> int:
        """Return a number that is equal for the identities of one patient."""
        return self._patients.find_root(self._indexes_by_key[identity_key])

    def find_sources(self) -> dict[bytes, tuple[int, bool]]:
        """Map each identity's key to its source number, and whether more than a visit id identifies that source."""
        sources = DisjointSets(len(self.identities))
        for index in range(len(self.identities)):
            sources.merge_sets([index, self._patients.find_root(index)])
        for holders in self._find_possible_duplicates():
            sources.merge_sets(holders)
        roots = [sources.find_root(index) for index in range(len(self.identities))]
        # Format 1 did not record whether its ids were visit ids. They count fully until the notes are imported again.
        roots_with_kinds = {root for root, each in zip(roots, self.identities, strict=True) if not each.is_migrated}
        identified_roots = {
            root
            for root, identity in zip(roots, self.identities, strict=True)
            if root not in roots_with_kinds
            or identity.get_digests("name")
            or _has_id(identity, (*OWN_ID_KINDS, NATIONAL_ID_KIND))
        }
        return {each.key: (root, root in identified_roots) for root, each in zip(roots, self.identities, strict=True)}

    def _find_possible_duplicates(self) -> Iterable[list[int]]:
        """Yield lists of the indexes of identities that may be one person, although they are different patients."""
        # Some hospitals issue a new 病案号 for each admission, so it does not distinguish namesakes.
        distinguished_patients = {
            self.get_patient(identity.key)
            for identity in self.identities
            if _has_id(identity, (PATIENT_ID_KIND, NATIONAL_ID_KIND))
        }
        for holders in self._group_identities(lambda identity: identity.get_digests("name")).values():
            if any(self._patients.find_root(index) not in distinguished_patients for index in holders):
                yield holders
        yield from self._group_identities(lambda each: _pair_with_names(each, each.get_digests(*_ID_SCOPES))).values()
        for holders in self._group_identities(lambda identity: identity.get_digests(*_ID_SCOPES)).values():
            if indistinct_holders := [index for index in holders if _is_indistinct(self.identities[index])]:
                yield [*indistinct_holders, min(set(holders).difference(indistinct_holders), default=holders[0])]
        for holders in self._group_identities(lambda identity: [identity.identifiers[0].value]).values():
            if any(self.identities[index].identifiers[0].kind == UNKNOWN_ID_KIND for index in holders):
                yield holders

    def _link_by_own_id(self, kind: str, distinguishing_attributes: Sequence[str]) -> None:
        """Merge the identities with an equal own id of `kind`, unless they differ in `distinguishing_attributes`."""
        for holders in self._group_identities(lambda identity: _get_attributes(identity).get(kind, ())).values():
            self._merge_holders(holders, distinguishing_attributes)

    def _link_by_shared_id(self) -> None:
        """Merge the compatible identities with an equal shared id, or with an equal name and suffix-free id."""
        for holders in self._group_identities(lambda identity: identity.get_digests("shared")).values():
            self._merge_holders(holders, _ALL_ATTRIBUTES)
        bases = {digest for identity in self.identities for digest in identity.get_digests("base")}
        for holders in self._group_identities(
            lambda identity: _pair_with_names(identity, identity.get_digests(*_ID_SCOPES) & bases)
        ).values():
            self._merge_if_compatible(holders, _ALL_ATTRIBUTES)

    def _link_by_untyped_id(self) -> None:
        """Merge each identity whose id has no kind with those that have the same value under exactly one kind."""
        typed_holders: dict[bytes, dict[bytes, list[int]]] = defaultdict(lambda: defaultdict(list))
        for index, identity in enumerate(self.identities):
            for identifier in identity.identifiers:
                if identifier.kind != UNKNOWN_ID_KIND and identifier.scope in ("own", "shared"):
                    typed_holders[identifier.value][identifier.digest].append(index)
        for untyped_holders in self._group_identities(_get_untyped_values).values():
            identity = self.identities[untyped_holders[0]]
            holders_by_digest = typed_holders.get(identity.identifiers[0].value, {})
            links = {digest for index in untyped_holders for digest in self.identities[index].get_digests("link")}
            if len(digests := [digest for digest in holders_by_digest if not links or digest in links]) == 1:
                self._merge_holders(untyped_holders + holders_by_digest[digests[0]], (*OWN_ID_KINDS, _NAME))

    def _link_by_migrated_id(self) -> None:
        """Merge an identity with a migrated one if the ids of either are a proper subset of the other's.

        A link's kind is unknown. Two identities that each have an id of their own besides may be a mother and her baby.
        """
        links = {digest for identity in self.identities for digest in identity.get_digests("link")}
        if not links:
            return
        typed_ids = [each.get_digests(*_ID_SCOPES) - set(_get_untyped_values(each)) for each in self.identities]
        for holders in self._group_identities(lambda identity: identity.get_digests(*_ID_SCOPES) & links).values():
            for index in holders if len(holders) <= _MAX_MIGRATED_LINK_HOLDER_COUNT else []:
                supersets = [other for other in holders if typed_ids[index] < typed_ids[other]]
                if len({self._patients.find_root(other) for other in supersets}) == 1:
                    self._merge_if_compatible([index, *supersets], (*OWN_ID_KINDS, _NAME))

    def _merge_holders(self, holders: list[int], distinguishing_attributes: Sequence[str]) -> None:
        """Merge the `holders` of one id. If they are several people, merge those with an equal name instead."""
        if not self._merge_if_compatible(holders, distinguishing_attributes):
            holders_by_name: dict[Hashable, list[int]] = defaultdict(list)
            for index in holders:
                identity = self.identities[index]
                holders_by_name[min(identity.get_digests("name"), default=identity.identifiers[0])].append(index)
            for namesakes in holders_by_name.values():
                self._merge_if_compatible(namesakes, distinguishing_attributes)

    def _merge_if_compatible(self, indexes: list[int], distinguishing_attributes: Sequence[str]) -> bool:
        """Merge the patients of `indexes` and return True, unless they differ in one of `distinguishing_attributes`."""
        roots = {self._patients.find_root(index) for index in indexes}
        if len(roots) == 1:
            return True
        for attribute in distinguishing_attributes:
            value_sets = [values for root in roots if (values := self._attributes_by_root[root].get(attribute))]
            if len(value_sets) > 1 and not set.intersection(*sorted(value_sets, key=len)):
                return False
        self._patients.merge_sets(roots)
        merged_root = self._patients.find_root(indexes[0])
        for root in roots - {merged_root}:
            for attribute, values in self._attributes_by_root.pop(root).items():
                self._attributes_by_root[merged_root].setdefault(attribute, set()).update(values)
        return True

    def _group_identities[Key: (bytes, tuple[bytes, bytes])](
        self, get_keys: Callable[[PatientIdentity], Iterable[Key]]
    ) -> dict[Key, list[int]]:
        """Return the indexes of the identities that have each key, according to `get_keys`."""
        indexes_by_key: dict[Key, list[int]] = defaultdict(list)
        for index, identity in enumerate(self.identities):
            for key in sorted(get_keys(identity)):
                indexes_by_key[key].append(index)
        return indexes_by_key


def number_patients(notes: Sequence[RawNote]) -> list[int]:
    """Return the patient of each of `notes` as a number from 1, or `NO_PATIENT`, without opening a note store."""
    identities = list(map(KeyedHasher(b"").hash_patient, notes))
    linker, numbers = PatientLinker(filter(None, identities)), dict[int, int]()
    return [
        numbers.setdefault(linker.get_patient(identity.key), len(numbers) + 1) if identity else NO_PATIENT
        for identity in identities
    ]


def _get_attributes(identity: PatientIdentity) -> _Attributes:
    """Return the digests of the names, national ids and own ids of `identity`."""
    attributes: _Attributes = {}
    for scope, digest, kind, _ in identity.identifiers:
        if scope in ("own", "name") or (scope, kind) == ("shared", NATIONAL_ID_KIND):
            attributes.setdefault(_NAME if scope == "name" else kind, set()).add(digest)
    return attributes


def _get_untyped_values(identity: PatientIdentity) -> list[bytes]:
    """Return the hash of the primary id of `identity` if its kind is unknown, or else an empty list."""
    primary_id = identity.identifiers[0]
    return [primary_id.value] if primary_id.kind == UNKNOWN_ID_KIND else []


def _pair_with_names(identity: PatientIdentity, digests: set[bytes]) -> list[tuple[bytes, bytes]]:
    return [(digest, name) for digest in digests for name in identity.get_digests("name")]


def _has_id(identity: PatientIdentity, kinds: Sequence[str]) -> bool:
    """Return whether `identity` has a linking id of one of `kinds` that has no suffix."""

    def is_match(identifier: Identifier) -> bool:
        return identifier.kind in kinds and identifier.scope == ("own" if identifier.kind in OWN_ID_KINDS else "shared")

    return any(map(is_match, identity.identifiers))


def _is_indistinct(identity: PatientIdentity) -> bool:
    """Return whether nothing distinguishes `identity` from the other holders of its ids."""
    return identity.is_migrated or not (identity.get_digests("name") or _has_id(identity, OWN_ID_KINDS))
