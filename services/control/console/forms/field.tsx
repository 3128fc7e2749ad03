import type { VNode } from 'preact';
import { useContext } from 'preact/hooks';
import { mergePatch } from '../../../../libs/config-writer/merge-patch.ts';
import { Check } from './check.tsx';
import { Choices } from './choices.tsx';
import { FieldScope } from './fields.tsx';
import { Labelled } from './labelled.tsx';
import type { Schema } from './schemas.ts';
import { ValueInput, type ValueOptions } from './value-input.tsx';

interface Props extends ValueOptions {
  /** With dots, such as `budget.daily_usd`. */
  path: string;
  label: string;
  /** In place of the schema's description. */
  help?: string;
}

/** One setting, with the control that its schema calls for. An object is a switch. */
export function Field({ path, label, help: given, ...options }: Props): VNode {
  const scope = useContext(FieldScope);
  const names = path.split('.');
  const schema = names.reduce<Schema>((outer, name) => outer.properties?.[name] ?? {}, scope.schema);
  const value = names.reduce<unknown>((outer, name) => Object(outer)[name], scope.value);
  const help = given ?? schema.description;
  const set = (next: unknown): void => {
    const patch = names.reduceRight((inner, name) => ({ [name]: inner }), next ?? null);
    scope.onChange(mergePatch(scope.value, Object(patch)));
  };

  if (schema.type === 'object' || schema.default === false) {
    const on = schema.type === 'object' ? {} : true;
    return <Check label={label} help={help} checked={Boolean(value)} onChange={(is) => set(is ? on : null)} />;
  }
  if (schema.items?.enum) {
    return <Choices label={label} options={schema.items.enum} chosen={value as string[] | undefined} onChange={set} />;
  }
  const required = scope.schema.required?.includes(path);
  return (
    <Labelled label={label} help={help}>
      {(ids) => <ValueInput {...{ ids, schema, value, required }} {...options} onChange={set} />}
    </Labelled>
  );
}
