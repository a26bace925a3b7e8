import { Checkbox, Field, Form } from "../../ui/Form";
import { Section } from "../../ui/Section";
import { Loaded } from "../../ui/States";
import { toast } from "../../ui/Toast";
import { bytesText } from "../../ui/text";
import { useSettings } from "./useSettings";
import "./settings.css";

// In base64 this is just within the server's limit.
const largestLogo = 96_000;

function dataUrlOf(file: File): Promise<string> {
  if (file.size > largestLogo)
    throw new Error(`the logo is ${bytesText(file.size)}; it may be ${bytesText(largestLogo)}`);
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result));
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(file);
  });
}

export function Brand() {
  const { settings, mayEdit, change } = useSettings();
  const save = async ({ name, color, forget }: Partial<Record<string, string>>, form: FormData) => {
    const file = form.get("logo");
    const logo = file instanceof File && file.size > 0 ? await dataUrlOf(file) : forget && "";
    await change(() => ({ brand: { name, color, logo } }));
    toast("Saved");
  };
  return (
    <Section title="Name, colour and logo" lead="These make the customer's page look like your product." padded>
      <Loaded query={settings}>
        {({ brand }) => (
          <Form key={brand.logo} submit={mayEdit ? "Save" : undefined} onSubmit={save}>
            <Field label="Product's name" name="name" defaultValue={brand.name} disabled={!mayEdit} />
            <Field
              label="Colour"
              name="color"
              type="color"
              className="brand-colour"
              defaultValue={brand.color}
              disabled={!mayEdit}
            />
            {mayEdit && (
              <Field
                label="Logo"
                name="logo"
                type="file"
                className="brand-file"
                accept="image/png,image/jpeg,image/gif,image/webp,image/svg+xml"
                hint={`PNG, JPEG, GIF, WebP or SVG, of at most ${bytesText(largestLogo)}.`}
              />
            )}
            {brand.logo && (
              <div className="row wrap brand-logo">
                {brand.logo.startsWith("data:") ? <img src={brand.logo} alt="The logo" /> : <code>{brand.logo}</code>}
                {mayEdit && <Checkbox name="forget">Remove the logo</Checkbox>}
              </div>
            )}
          </Form>
        )}
      </Loaded>
    </Section>
  );
}
