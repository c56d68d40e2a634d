import load from 'load:core'
import * as core from 'self:core'

let features

export function loadFeatures() {
  features ??= load.features()(core)
  return features
}
