"""Other names for the graph API of `iron`."""

from iron import Carried as Carried
from iron import CarriedLoop as CarriedLoop
from iron import Carry as Carry
from iron import CompiledGraph as CompiledGraph
from iron import Graph as Graph
from iron import Handle as Handle
from iron import Scratchpad as Scratchpad
from iron import carry as carry
from iron import clamp as clamp
from iron import on_host as on_host
from iron import param as param
from iron import state as state
from iron import weight as weight
