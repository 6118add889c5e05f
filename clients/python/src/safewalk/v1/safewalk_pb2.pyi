from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Moves(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    MOVES_UNSPECIFIED: _ClassVar[Moves]
    MOVES_FOUR: _ClassVar[Moves]
    MOVES_EIGHT: _ClassVar[Moves]
    MOVES_EIGHT_CUTTING: _ClassVar[Moves]

class Objective(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    OBJECTIVE_UNSPECIFIED: _ClassVar[Objective]
    OBJECTIVE_LEAST_DAMAGE: _ClassVar[Objective]
    OBJECTIVE_FEWEST_STEPS: _ClassVar[Objective]
MOVES_UNSPECIFIED: Moves
MOVES_FOUR: Moves
MOVES_EIGHT: Moves
MOVES_EIGHT_CUTTING: Moves
OBJECTIVE_UNSPECIFIED: Objective
OBJECTIVE_LEAST_DAMAGE: Objective
OBJECTIVE_FEWEST_STEPS: Objective

class SolveRequest(_message.Message):
    __slots__ = ("grid", "health", "start", "goal", "include_path", "moves", "goals", "objective", "include_field")
    GRID_FIELD_NUMBER: _ClassVar[int]
    HEALTH_FIELD_NUMBER: _ClassVar[int]
    START_FIELD_NUMBER: _ClassVar[int]
    GOAL_FIELD_NUMBER: _ClassVar[int]
    INCLUDE_PATH_FIELD_NUMBER: _ClassVar[int]
    MOVES_FIELD_NUMBER: _ClassVar[int]
    GOALS_FIELD_NUMBER: _ClassVar[int]
    OBJECTIVE_FIELD_NUMBER: _ClassVar[int]
    INCLUDE_FIELD_FIELD_NUMBER: _ClassVar[int]
    grid: Grid
    health: int
    start: Position
    goal: Position
    include_path: bool
    moves: Moves
    goals: _containers.RepeatedCompositeFieldContainer[Position]
    objective: Objective
    include_field: bool
    def __init__(self, grid: _Optional[_Union[Grid, _Mapping]] = ..., health: _Optional[int] = ..., start: _Optional[_Union[Position, _Mapping]] = ..., goal: _Optional[_Union[Position, _Mapping]] = ..., include_path: bool = ..., moves: _Optional[_Union[Moves, str]] = ..., goals: _Optional[_Iterable[_Union[Position, _Mapping]]] = ..., objective: _Optional[_Union[Objective, str]] = ..., include_field: bool = ...) -> None: ...

class SolveResponse(_message.Message):
    __slots__ = ("survivable", "min_health", "path", "no_route", "path_damage", "path_end", "field")
    SURVIVABLE_FIELD_NUMBER: _ClassVar[int]
    MIN_HEALTH_FIELD_NUMBER: _ClassVar[int]
    PATH_FIELD_NUMBER: _ClassVar[int]
    NO_ROUTE_FIELD_NUMBER: _ClassVar[int]
    PATH_DAMAGE_FIELD_NUMBER: _ClassVar[int]
    PATH_END_FIELD_NUMBER: _ClassVar[int]
    FIELD_FIELD_NUMBER: _ClassVar[int]
    survivable: bool
    min_health: int
    path: str
    no_route: bool
    path_damage: int
    path_end: Position
    field: bytes
    def __init__(self, survivable: bool = ..., min_health: _Optional[int] = ..., path: _Optional[str] = ..., no_route: bool = ..., path_damage: _Optional[int] = ..., path_end: _Optional[_Union[Position, _Mapping]] = ..., field: _Optional[bytes] = ...) -> None: ...

class SolveBatchRequest(_message.Message):
    __slots__ = ("requests", "shared_grid")
    REQUESTS_FIELD_NUMBER: _ClassVar[int]
    SHARED_GRID_FIELD_NUMBER: _ClassVar[int]
    requests: _containers.RepeatedCompositeFieldContainer[SolveRequest]
    shared_grid: Grid
    def __init__(self, requests: _Optional[_Iterable[_Union[SolveRequest, _Mapping]]] = ..., shared_grid: _Optional[_Union[Grid, _Mapping]] = ...) -> None: ...

class SolveBatchResponse(_message.Message):
    __slots__ = ("results",)
    RESULTS_FIELD_NUMBER: _ClassVar[int]
    results: _containers.RepeatedCompositeFieldContainer[SolveResult]
    def __init__(self, results: _Optional[_Iterable[_Union[SolveResult, _Mapping]]] = ...) -> None: ...

class SolveResult(_message.Message):
    __slots__ = ("response", "error")
    RESPONSE_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    response: SolveResponse
    error: SolveError
    def __init__(self, response: _Optional[_Union[SolveResponse, _Mapping]] = ..., error: _Optional[_Union[SolveError, _Mapping]] = ...) -> None: ...

class SolveError(_message.Message):
    __slots__ = ("code", "message")
    CODE_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    code: int
    message: str
    def __init__(self, code: _Optional[int] = ..., message: _Optional[str] = ...) -> None: ...

class Grid(_message.Message):
    __slots__ = ("row_count", "column_count", "text", "cells", "bits", "damage", "damage_text", "walls")
    ROW_COUNT_FIELD_NUMBER: _ClassVar[int]
    COLUMN_COUNT_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    CELLS_FIELD_NUMBER: _ClassVar[int]
    BITS_FIELD_NUMBER: _ClassVar[int]
    DAMAGE_FIELD_NUMBER: _ClassVar[int]
    DAMAGE_TEXT_FIELD_NUMBER: _ClassVar[int]
    WALLS_FIELD_NUMBER: _ClassVar[int]
    row_count: int
    column_count: int
    text: str
    cells: bytes
    bits: bytes
    damage: bytes
    damage_text: str
    walls: bytes
    def __init__(self, row_count: _Optional[int] = ..., column_count: _Optional[int] = ..., text: _Optional[str] = ..., cells: _Optional[bytes] = ..., bits: _Optional[bytes] = ..., damage: _Optional[bytes] = ..., damage_text: _Optional[str] = ..., walls: _Optional[bytes] = ...) -> None: ...

class Position(_message.Message):
    __slots__ = ("row", "column")
    ROW_FIELD_NUMBER: _ClassVar[int]
    COLUMN_FIELD_NUMBER: _ClassVar[int]
    row: int
    column: int
    def __init__(self, row: _Optional[int] = ..., column: _Optional[int] = ...) -> None: ...
