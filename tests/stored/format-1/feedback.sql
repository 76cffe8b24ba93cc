CREATE TABLE public.palate_feedback (
    user_id text NOT NULL,
    recipe_id text NOT NULL,
    opinion smallint NOT NULL,
    rating double precision,
    date timestamp without time zone NOT NULL
);

CREATE TABLE public.palate_recipes (
    recipe_id text NOT NULL,
    recipe json,
    retired boolean NOT NULL
);

CREATE TABLE public.palate_state (
    schema_version integer NOT NULL,
    revision bigint NOT NULL
);

CREATE TABLE public.palate_users (
    user_id text NOT NULL,
    restrictions json,
    deleted boolean NOT NULL
);

INSERT INTO public.palate_feedback VALUES ('zoë', 'chana-masala', 1, 4.5, '2027-01-02 12:00:00');
INSERT INTO public.palate_feedback VALUES ('zoë', 'beef-lasagne', -1, NULL, '2027-01-03 12:00:00');
INSERT INTO public.palate_feedback VALUES ('u404', 'stew', 1, 5, '2027-01-02 12:00:00');

INSERT INTO public.palate_recipes VALUES ('stew', '{"recipe_id": "stew", "name": "Chickpea and Spinach Stew", "ingredients": ["2 cans chickpeas", "200 g spinach", "1 onion", "1 tsp cumin"], "tags": null, "course": null, "cuisine": null, "method": null, "taste": null, "minutes": null, "servings": null, "url": null, "image_url": null, "instructions": null, "calories": 320.0, "protein_g": null, "carbohydrate_g": null, "sugar_g": null, "fat_g": null, "saturated_fat_g": null, "fiber_g": null, "sodium_mg": null, "ingredients_complete": null, "per_serving": null}', false);
INSERT INTO public.palate_recipes VALUES ('potato-radish-and-dill-salad', NULL, true);

INSERT INTO public.palate_state VALUES (1, 2);

INSERT INTO public.palate_users VALUES ('zoë', '{"diet": ["vegetarian"], "avoid": ["nuts"]}', false);
INSERT INTO public.palate_users VALUES ('u10', NULL, true);

ALTER TABLE ONLY public.palate_feedback
    ADD CONSTRAINT palate_feedback_pkey PRIMARY KEY (user_id, recipe_id);

ALTER TABLE ONLY public.palate_recipes
    ADD CONSTRAINT palate_recipes_pkey PRIMARY KEY (recipe_id);

ALTER TABLE ONLY public.palate_users
    ADD CONSTRAINT palate_users_pkey PRIMARY KEY (user_id);
