# Cosines of whole frequencies (Konidaris et al. 2011).
_target_: rlx.values.features.series.Fourier
order: 3
coupling: null
low: ${oc.select:tuned.low,null}
high: ${oc.select:tuned.high,null}
