import type { Config } from '../config/config.ts';

/** Remembers what `compile` makes of each configuration, for as long as that configuration is in use. */
export function perConfig<T extends object>(compile: (config: Config) => T): (config: Config) => T {
  const compiled = new WeakMap<Config, T>();
  return (config) => {
    let result = compiled.get(config);
    if (!result) {
      result = compile(config);
      compiled.set(config, result);
    }
    return result;
  };
}
