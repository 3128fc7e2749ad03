import type { VNode } from 'preact';

interface Props {
  label: string;
  options: readonly string[];
  chosen?: readonly string[];
  /** In the order that they were chosen. Undefined for none. */
  onChange(chosen: string[] | undefined): void;
}

export function Choices({ label, options, chosen = [], onChange }: Props): VNode {
  const toggle = (option: string): void => {
    const next = chosen.includes(option) ? chosen.filter((other) => other !== option) : [...chosen, option];
    onChange(next.length > 0 ? next : undefined);
  };
  return (
    <fieldset class="choices">
      <legend>{label}</legend>
      {options.map((option) => (
        <label key={option}>
          <input type="checkbox" checked={chosen.includes(option)} onChange={() => toggle(option)} />
          {option}
        </label>
      ))}
    </fieldset>
  );
}
