CREATE TABLE public.palate_alembic_version (
    version_num character varying(32) NOT NULL
);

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
    retired boolean NOT NULL,
    revision bigint DEFAULT '0'::bigint NOT NULL,
    replaces json,
    absorbed boolean DEFAULT false NOT NULL,
    rival json
);

CREATE TABLE public.palate_state (
    schema_version integer NOT NULL,
    revision bigint NOT NULL,
    identity text
);

CREATE TABLE public.palate_users (
    user_id text NOT NULL,
    restrictions json,
    deleted boolean NOT NULL
);

INSERT INTO public.palate_alembic_version VALUES ('2');

INSERT INTO public.palate_feedback VALUES ('zoë', 'chana-masala', 1, 4.5, '2027-01-02 12:00:00');
INSERT INTO public.palate_feedback VALUES ('zoë', 'beef-lasagne', -1, NULL, '2027-01-03 12:00:00');
INSERT INTO public.palate_feedback VALUES ('u404', 'stew', 1, 5, '2027-01-02 12:00:00');

INSERT INTO public.palate_recipes VALUES ('stew', '{"recipe_id": "stew", "name": "Chickpea and Spinach Stew", "ingredients": ["2 cans chickpeas", "200 g spinach", "1 onion", "1 tsp cumin"], "tags": null, "course": null, "cuisine": null, "method": null, "taste": null, "minutes": null, "servings": null, "url": null, "image_url": null, "instructions": null, "calories": 320.0, "protein_g": null, "carbohydrate_g": null, "sugar_g": null, "fat_g": null, "saturated_fat_g": null, "fiber_g": null, "sodium_mg": null, "ingredients_complete": null, "per_serving": null}', false, 0, NULL, false, NULL);
INSERT INTO public.palate_recipes VALUES ('potato-radish-and-dill-salad', NULL, true, 0, NULL, false, NULL);
INSERT INTO public.palate_recipes VALUES ('chana-masala', '{"recipe_id": "chana-masala", "name": "Chana Masala", "ingredients": ["1 tbsp vegetable oil", "1 tsp cumin seeds", "2 onions, chopped", "3 cloves garlic, crushed", "15 g ginger, grated", "1 green chili, chopped", "2 tsp ground coriander", "2 tsp garam masala", "4 tomatoes, chopped", "700 g cooked unsalted chickpeas", "250 ml water", "1/2 tsp salt", "1 tbsp lemon juice", "2 tbsp peanuts"], "tags": ["legumes", "budget", "weeknight", "one-pot"], "course": "main", "cuisine": "indian", "method": "simmered", "taste": "spicy", "minutes": 35.0, "servings": 4.0, "url": null, "image_url": null, "instructions": "Sizzle the cumin in the oil and brown the onions. Add the garlic, ginger, chili, ground spices and tomatoes and cook until thick. Simmer with the chickpeas, water and salt for 15 minutes, crushing a few, and finish with the lemon juice.", "calories": 400.0, "protein_g": 18.1, "carbohydrate_g": 62.4, "sugar_g": 14.8, "fat_g": 8.7, "saturated_fat_g": 0.9, "fiber_g": 16.8, "sodium_mg": 315.0, "ingredients_complete": null, "per_serving": null}', false, 3, '[]', false, '{"name": "Chana Masala", "ingredients": ["1 tbsp vegetable oil", "1 tsp cumin seeds", "2 onions, chopped", "3 cloves garlic, crushed", "15 g ginger, grated", "1 green chili, chopped", "2 tsp ground coriander", "2 tsp garam masala", "4 tomatoes, chopped", "700 g cooked unsalted chickpeas", "250 ml water", "1/2 tsp salt", "1 tbsp lemon juice"], "instructions": "Sizzle the cumin in the oil and brown the onions. Add the garlic, ginger, chili, ground spices and tomatoes and cook until thick. Simmer with the chickpeas, water and salt for 15 minutes, crushing a few, and finish with the lemon juice.", "ingredients_complete": true}');

INSERT INTO public.palate_state VALUES (2, 3, '2d26d9da8742d12325c375e4421e4880');

INSERT INTO public.palate_users VALUES ('zoë', '{"diet": ["vegetarian"], "avoid": ["nuts"]}', false);
INSERT INTO public.palate_users VALUES ('u10', NULL, true);

ALTER TABLE ONLY public.palate_alembic_version
    ADD CONSTRAINT palate_alembic_version_pkc PRIMARY KEY (version_num);

ALTER TABLE ONLY public.palate_feedback
    ADD CONSTRAINT palate_feedback_pkey PRIMARY KEY (user_id, recipe_id);

ALTER TABLE ONLY public.palate_recipes
    ADD CONSTRAINT palate_recipes_pkey PRIMARY KEY (recipe_id);

ALTER TABLE ONLY public.palate_users
    ADD CONSTRAINT palate_users_pkey PRIMARY KEY (user_id);
