# Offset grids with one active tile each, hashed when they outgrow memory.
_target_: rlx.values.features.tiles.TileCoding
tilings: 8
tiles: ${oc.select:tuned.tiles,8}
memory: 65536
low: ${oc.select:tuned.low,null}
high: ${oc.select:tuned.high,null}
