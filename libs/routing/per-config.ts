import type { Config } from '../config/config.ts';

/** Remembers what `compile` makes of each configuration, for as long as that configuration is in use. */
export function perConfig<T extends object, C extends Partial<Config> = Config>(
  compile: (config: C) => T,
): (config: C) => T {
  const compiled = new WeakMap<C, T>();
  return (config) => {
    let result = compiled.get(config);
    if (!result) {
      result = compile(config);
      compiled.set(config, result);
    }
    return result;
  };
}
